DELETE FROM sales WHERE day = :day AND region = :region -- until {{ data_interval_end | ds }}
