"""The nightly run and its pruning, for Airflow 3. Copy it to the DAG folder and set the constants."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

CHECKOUT = "/opt/persuasion"
MASTER = "yarn"
RATINGS = "hdfs:///data/ratings"
LAKE = "hdfs:///data/lake"
CATALOG = ""  # a database in the metastore, if its views should follow the current run

# The values reach the shell as variables, so that no character in them is read as a command.
ENV = {"CHECKOUT": CHECKOUT, "MASTER": MASTER, "RATINGS": RATINGS, "LAKE": LAKE, "CATALOG": CATALOG}
SUBMIT = (
    'cd "$CHECKOUT" && PATH="$CHECKOUT/.venv/bin:$PATH" sh conf/submit.sh cluster '
    "--master \"$MASTER\" --archives 'dist/environment.tar.gz#environment'"
    " ${CATALOG:+--conf spark.sql.catalogImplementation=hive}"
)
OPTIONS = '--json ${CATALOG:+--set "lake.catalog=$CATALOG"}'

with DAG(
    "persuasion",
    schedule="30 2 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"env": ENV, "append_env": True},
) as dag:
    run = BashOperator(
        task_id="run",
        bash_command=f'{SUBMIT} jobs/nightly.py "$RATINGS" --lake "$LAKE" {OPTIONS}',
        retries=1,
        retry_delay=timedelta(minutes=10),
    )
    prune = BashOperator(
        task_id="prune", bash_command=f'{SUBMIT} jobs/prune.py "$LAKE"', trigger_rule="all_done"
    )
    # A DAG takes its state from its last tasks. Without this one, a good prune would hide a failed run.
    done = BashOperator(task_id="done", bash_command="true")
    run >> prune >> done
    run >> done
