"""BigQuery jobs.

Job ids start with prefect_.
"""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from google.cloud import bigquery

from flowsteps.context import Context
from flowsteps.errors import StepError
from flowsteps.gcs import GCSHook
from flowsteps.google_cloud import GoogleHook, GoogleStep

JOBS = ("load", "copy", "extract", "query")
PARQUET_OPTIONS = ("enumAsString", "enableListInference", "mapTargetType")


def table_reference(name: str, default_project: str) -> dict[str, str]:
    """Read dataset.table, project.dataset.table or project:dataset.table."""
    parts = re.fullmatch(r"(?:(.+)[.:])?([^.:]+)\.([^.:]+)", name)
    if not parts:
        raise StepError(f"{name} is not a table's name: write project.dataset.table")
    return {"projectId": parts[1] or default_project, "datasetId": parts[2], "tableId": parts[3]}


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


class BigQueryStep(GoogleStep):
    """Runs one job, under a new id at each try, and cancels it if the step is stopped."""

    ignored_arguments: ClassVar[Sequence[str]] = ("deferrable", "poll_interval")
    fixed_arguments: ClassVar[Mapping[str, Any]] = {"force_rerun": True, "reattach_states": None}

    def __init__(
        self,
        *,
        project_id: str | None = None,
        location: str | None = None,
        job_id: str | None = None,
        cancel_on_kill: bool = True,
        result_timeout: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project_id, self.location, self.job_id = project_id, location, job_id
        self.cancel_on_kill, self.result_timeout = cancel_on_kill, result_timeout
        self._job: Any = None

    @cached_property
    def _google(self) -> GoogleHook:
        return GoogleHook(self.gcp_conn_id, self.impersonation_chain)

    def _start(self, configuration: Mapping[str, Any], location: str | None) -> Any:
        if not any(kind in configuration for kind in JOBS):
            raise StepError(f"A job's configuration needs one of {', '.join(JOBS)}")
        project = self.project_id or self._google.project_id
        client = bigquery.Client(project, self._google.get_credentials(), location=location)
        stem = self.job_id or re.sub(r"\W", "_", f"prefect_{self.dag_id}_{self.task_id}", flags=re.ASCII)
        reference = given(jobId=f"{stem}_{uuid.uuid4().hex}", projectId=project, location=location)
        self._job = client.job_from_resource({"jobReference": reference, "configuration": configuration})
        # The client's public methods rebuild a configuration, and lose the fields that they do not know.
        self._job._begin()
        self.log.info("Started the job %s", self._job.job_id)
        return self._job.job_id

    def _wait(self) -> Any:
        self._job.result(timeout=self.result_timeout)
        return self._job.job_id

    def _path(self, job_id: str) -> str:
        return f"{self._job.project}:{self.location or 'US'}:{job_id}"

    def on_kill(self) -> None:
        if self._job and self.cancel_on_kill:
            self._job.cancel()


class BigQueryJobStep(BigQueryStep):
    """Takes a job's configuration as the REST API does. Its output is the job's id."""

    template_fields: Sequence[str] = ("configuration", "job_id", "project_id", *GoogleStep.template_fields)
    template_ext: Sequence[str] = (".json", ".sql")

    def __init__(self, *, configuration: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.configuration = configuration

    def execute(self, context: Context) -> Any:
        job = json.loads(self.configuration) if isinstance(self.configuration, str) else dict(self.configuration)
        # Reports of costs are often grouped by these labels, so they keep their names.
        labels = {"airflow-dag": self.dag_id.lower(), "airflow-task": self.task_id.lower().replace(".", "-")}
        if all(re.fullmatch(r"[\w-]{0,63}", label) for label in labels.values()) and job.get("labels", {}) is not None:
            job["labels"] = job.get("labels", {}) | labels
        job_id = self._start(job, self.location or self._google.extras.get("location"))
        self.xcom_push(context, "job_id_path", self._path(job_id))
        return self._wait()


class BigQueryLoadStep(BigQueryStep):
    """Loads files from Cloud Storage into a table."""

    template_fields: Sequence[str] = (
        "bucket",
        "source_objects",
        "schema_fields",
        "schema_object",
        "schema_object_bucket",
        "destination_project_dataset_table",
        "src_fmt_configs",
        *GoogleStep.template_fields,
    )
    template_ext: Sequence[str] = (".sql",)
    # Only an external table is told the compression; a load finds it out.
    ignored_arguments: ClassVar[Sequence[str]] = ("compression",)
    fixed_arguments: ClassVar[Mapping[str, Any]] = {"external_table": False, "max_id_key": None, "force_delete": False}

    def __init__(
        self,
        *,
        bucket: str,
        source_objects: str | list[str],
        destination_project_dataset_table: str,
        schema_fields: Sequence[Any] | None = None,
        schema_object: str | None = None,
        schema_object_bucket: str | None = None,
        autodetect: bool | None = True,
        source_format: str = "CSV",
        create_disposition: str = "CREATE_IF_NEEDED",
        write_disposition: str = "WRITE_EMPTY",
        skip_leading_rows: int | None = None,
        field_delimiter: str = ",",
        quote_character: str | None = None,
        encoding: str = "UTF-8",
        max_bad_records: int = 0,
        ignore_unknown_values: bool = False,
        allow_quoted_newlines: bool = False,
        allow_jagged_rows: bool = False,
        src_fmt_configs: Mapping[str, Any] | None = None,
        schema_update_options: Sequence[str] = (),
        time_partitioning: Mapping[str, Any] | None = None,
        range_partitioning: Mapping[str, Any] | None = None,
        cluster_fields: Sequence[str] | None = None,
        encryption_configuration: Mapping[str, Any] | None = None,
        labels: Mapping[str, str] | None = None,
        description: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bucket, self.source_objects, self.source_format = bucket, source_objects, source_format.upper()
        self.destination_project_dataset_table = destination_project_dataset_table
        self.schema_fields, self.autodetect = schema_fields, autodetect
        self.schema_object, self.schema_object_bucket = schema_object, schema_object_bucket or bucket
        self.create_disposition, self.write_disposition = create_disposition, write_disposition
        self.skip_leading_rows, self.field_delimiter = skip_leading_rows, field_delimiter
        self.quote_character, self.encoding = quote_character, encoding
        self.max_bad_records, self.ignore_unknown_values = max_bad_records, ignore_unknown_values
        self.allow_quoted_newlines, self.allow_jagged_rows = allow_quoted_newlines, allow_jagged_rows
        self.src_fmt_configs, self.schema_update_options = src_fmt_configs or {}, schema_update_options
        self.time_partitioning, self.range_partitioning = time_partitioning or {}, range_partitioning
        self.cluster_fields, self.encryption_configuration = cluster_fields, encryption_configuration
        self.labels, self.description = labels, description

    def _schema(self) -> Any:
        if self.schema_fields:
            return self.schema_fields
        if self.schema_object and self.source_format != "DATASTORE_BACKUP":
            storage = GCSHook(self.gcp_conn_id, self.impersonation_chain)
            return json.loads(storage.download(self.schema_object_bucket, self.schema_object))
        if not self.schema_object and self.autodetect is False:
            raise StepError("Give schema_fields or schema_object, or set autodetect")
        return None

    def _format_options(self) -> dict[str, Any]:
        options = dict(self.src_fmt_configs)
        if self.source_format == "PARQUET":
            options["parquetOptions"] = {name: options.pop(name) for name in PARQUET_OPTIONS if name in options}
        if self.source_format == "CSV":
            options = {
                "skipLeadingRows": self.skip_leading_rows,
                "fieldDelimiter": self.field_delimiter,
                "quote": self.quote_character,
                "allowQuotedNewlines": self.allow_quoted_newlines,
                "encoding": self.encoding,
            } | options
        return options | given(allowJaggedRows=self.allow_jagged_rows)

    def execute(self, context: Context) -> None:
        table, schema = self.destination_project_dataset_table, self._schema()
        objects = self.source_objects if isinstance(self.source_objects, list) else [self.source_objects]
        load = {
            "sourceUris": [f"gs://{self.bucket}/{name}" for name in objects],
            "sourceFormat": self.source_format,
            "destinationTable": table_reference(table, self._google.project_id),
            "createDisposition": self.create_disposition,
            "writeDisposition": self.write_disposition,
            "autodetect": self.autodetect,
            "ignoreUnknownValues": self.ignore_unknown_values,
        } | given(
            schema=given(fields=schema),
            schemaUpdateOptions=list(self.schema_update_options),
            timePartitioning={**given(type="$" in table and "DAY"), **self.time_partitioning},
            rangePartitioning=self.range_partitioning,
            clustering=given(fields=self.cluster_fields),
            maxBadRecords=self.max_bad_records,
            destinationEncryptionConfiguration=self.encryption_configuration,
            destinationTableProperties=given(labels=self.labels, description=self.description),
        )
        self.xcom_push(context, "job_id", self._start({"load": load | self._format_options()}, self.location))
        self._wait()


class BigQueryQueryStep(BigQueryStep):
    """Runs a query, or each of a list. Its output is the job's id, or their ids."""

    template_fields: Sequence[str] = (
        "sql",
        "destination_dataset_table",
        "labels",
        "query_params",
        "impersonation_chain",
    )
    template_ext: Sequence[str] = (".sql",)

    def __init__(
        self,
        *,
        sql: str | Sequence[str],
        use_legacy_sql: bool = True,
        destination_dataset_table: str | None = None,
        write_disposition: str = "WRITE_EMPTY",
        create_disposition: str = "CREATE_IF_NEEDED",
        allow_large_results: bool = False,
        priority: str = "INTERACTIVE",
        query_params: Sequence[Any] | None = None,
        labels: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sql, self.use_legacy_sql, self.query_params, self.labels = sql, use_legacy_sql, query_params, labels
        self.destination_dataset_table, self.allow_large_results = destination_dataset_table, allow_large_results
        self.write_disposition, self.create_disposition, self.priority = write_disposition, create_disposition, priority

    def _query(self, sql: str) -> Any:
        query = {"query": sql, "useLegacySql": self.use_legacy_sql, "priority": self.priority}
        query |= given(queryParameters=self.query_params)
        if self.destination_dataset_table:
            query |= {
                "destinationTable": table_reference(self.destination_dataset_table, self._google.project_id),
                "allowLargeResults": self.allow_large_results,
                "writeDisposition": self.write_disposition,
                "createDisposition": self.create_disposition,
            }
        self._start(given(query=query, labels=self.labels), self.location)
        return self._wait()

    def execute(self, context: Context) -> Any:
        ids = self._query(self.sql) if isinstance(self.sql, str) else [self._query(sql) for sql in self.sql]
        self.xcom_push(context, "job_id_path", self._path(ids) if isinstance(ids, str) else [*map(self._path, ids)])
        return ids
