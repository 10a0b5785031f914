"""What users would run instead: spark-submit baseline.py FORMAT INPUT OUTPUT [SCHEMA].

The schema is given, so that Spark does not scan the input twice.
"""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    kind, source, target, *schema = sys.argv[1:]
    spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    ratings = spark.read.load(source, kind, schema[0] if schema else None, header=True)
    ratings.groupBy("item_id").avg("rating").write.mode("overwrite").parquet(target)
