# shellcheck shell=bash
# ./dev example

readonly SPARK_FOLDER=build/spark

command_example() {
  local name=${1:-}
  shift || true
  case $name in
    flink)
      install_flink
      exec java -cp "build/flink/*:build/flink-job" -Dorg.slf4j.simpleLogger.defaultLogLevel=error \
        LiveTotals "$@"
      ;;
    spark)
      install_spark
      exec env --chdir="$CALLERS_FOLDER" SPARK_LOCAL_IP=127.0.0.1 "$PWD/$SPARK_FOLDER/bin/python" \
        "$PWD/examples/spark/rank_buyers.py" "$@"
      ;;
    *) wrong_usage "example takes flink or spark" ;;
  esac
}

install_flink() {
  copy_jars examples/flink/pom.xml build/flink
  javac -Xlint:all,-path -Werror -proc:none -cp 'build/flink/*' -d build/flink-job \
    examples/flink/src/main/java/*.java
}

install_spark() {
  local wanted=examples/spark/requirements.txt
  install_java
  ! cmp --silent "$wanted" "$SPARK_FOLDER/requirements.txt" || return 0
  install_packages python3-venv
  say "Installing Spark from PyPI into $SPARK_FOLDER"
  /usr/bin/python3 -m venv --clear "$SPARK_FOLDER"
  "$SPARK_FOLDER/bin/pip" install --quiet --disable-pip-version-check --use-pep517 \
    --requirement "$wanted" >&2
  cp "$wanted" "$SPARK_FOLDER"
}

test_examples() {
  command_build
  install_kafka
  install_flink
  install_spark
  say "Running the examples"
  /usr/bin/python3 -m pytest tests/examples
}
