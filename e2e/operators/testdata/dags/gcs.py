"""Copying, listing and deleting objects."""
from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.providers.google.cloud.operators.cloud_storage_transfer_service import CloudDataTransferServiceGCSToGCSOperator
from airflow.providers.google.cloud.operators.gcs import GCSDeleteObjectsOperator, GCSListObjectsOperator
from airflow.providers.google.cloud.sensors.gcs import GCSObjectExistenceSensor
from airflow.providers.google.cloud.transfers.gcs_to_gcs import GCSToGCSOperator


def use_hook():
    hook = GCSHook()
    hook.upload("out", "text", data="words")
    hook.upload("out", "file", filename="note.txt")
    hook.upload("out", "table", data="a,b", mime_type="text/csv")
    assert hook.get_conn().project == "home"
    return [hook.download("out", "text").decode(), hook.download("out", "file", "copy.txt"), hook.exists("out", "none"), hook.list("lake", prefix="old")]


with DAG("gcs", start_date=datetime(2024, 1, 1), schedule=None, default_args={"source_bucket": "lake", "destination_bucket": "out"}) as dag:
    GCSToGCSOperator(task_id="file", source_object="in/a.csv", destination_object="{{ ds }}.csv")
    GCSToGCSOperator(task_id="into_folder", source_objects=["in/a.csv", "in/b.csv"], destination_object="two/")
    GCSToGCSOperator(task_id="folder", source_object="in/", destination_object="all")
    GCSToGCSOperator(task_id="prefix", source_object="in", destination_object="some/")
    GCSToGCSOperator(task_id="same_names", source_object="in/deep")
    GCSToGCSOperator(task_id="glob", source_object="in/", match_glob="**/*.txt", destination_object="text/")
    GCSToGCSOperator(task_id="wildcard", source_object="in/*.txt", destination_object="w/")
    GCSToGCSOperator(task_id="wildcard_end", source_object="in/deep/*", destination_object="e/")
    GCSToGCSOperator(task_id="only_new", source_object="in/d", destination_object="all/d", replace=False)
    GCSToGCSOperator(task_id="named_again", source_object="in/a.csv", destination_object="two/a.csv", replace=False)
    GCSToGCSOperator(task_id="exact", source_object="in", exact_match=True)
    GCSToGCSOperator(task_id="required_fails", source_object="none", source_object_required=True)
    GCSToGCSOperator(task_id="move", source_object="old/a.csv", move_object=True, impersonation_chain=["a@x.example", "b@y.example"])
    GCSListObjectsOperator(task_id="list", bucket="out", prefix="all/")
    GCSDeleteObjectsOperator(task_id="delete_prefix", bucket_name="out", prefix="two/")
    GCSDeleteObjectsOperator(task_id="delete_fails", bucket_name="out", objects=["{{ ds }}.csv", "none"])
    GCSObjectExistenceSensor(task_id="wait", bucket="lake", object="in/a.csv")
    GCSObjectExistenceSensor(task_id="wait_skips", bucket="lake", object="none", timeout=0, soft_fail=True)
    PythonOperator(task_id="hook", python_callable=use_hook)
    CloudDataTransferServiceGCSToGCSOperator(
        task_id="transfer", source_path="in", destination_path="{{ ds }}/", timeout=600, project_id="p", description="d",
        object_conditions={"includePrefixes": ["{{ ds }}"]}, transfer_options={"deleteObjectsUniqueInSink": True},
        google_impersonation_chain="robot@other.iam.gserviceaccount.com",
    )
    CloudDataTransferServiceGCSToGCSOperator(task_id="transfer_fails", description="broken")
    GCSListObjectsOperator(task_id="list_folders", bucket="lake", prefix="in/", delimiter="/")
    GCSListObjectsOperator(task_id="list_glob", bucket="lake", match_glob="**/*.txt")
    GCSObjectExistenceSensor(task_id="wait_as_other", bucket="lake", object="in/a.csv", google_cloud_conn_id="google_file", impersonation_chain="a@x.example")
    CloudDataTransferServiceGCSToGCSOperator(task_id="transfer_unwatched", description="broken", wait=False, gcp_conn_id="google_file")
