// Package airflow talks to running Airflow instances. It is the only package that
// tells REST v1 (Airflow 2) from v2 (Airflow 3): callers get one set of types.
//
// A [Fleet] holds the configured instances and matches UI links to them without any
// request. A [Client] speaks to one instance, and only ever to its configured host.
// Clients are safe for concurrent use, and every call ends with its context.
//
// Nothing returned here is masked, apart from the edges of a log line that had to be
// cut: mask text before you shorten or show it.
//
// A read is tried again after 429, 502 to 504 or a broken reply, and is sent again if it hangs. A write is sent again only
// after a refused token, when Airflow has done nothing. A token is renewed before it ends and once when it is refused; a 403
// also renews one that is over a minute old, since Keycloak's auth manager refuses an ended token so. MWAA's InvokeRestApi is
// not used, because it limits a reply to 10 seconds and 6 MB.
package airflow
