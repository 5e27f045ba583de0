#!/usr/bin/env bash
# broker.sh FOLDER PORT[,PORT] [SETTING=VALUE...] becomes a Kafka broker on loopback, with its data in
# the folder. Its KRaft controller takes the second port, or else the next. It prints "Kafka Server
# started" when it is ready.
set -euo pipefail

folder=$1 port=${2%,*} controller=${2#*,}
[[ $2 == *,* ]] || controller=$((port + 1))
shift 2
java=(java -cp "$(dirname "${BASH_SOURCE[0]}")/../../build/kafka/*" -Xmx512m -XX:+UseSerialGC
  -XX:TieredStopAtLevel=1 -Xshare:auto)
mkdir -p "$folder"
cat >"$folder/server.properties" <<END
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller
controller.listener.names=CONTROLLER
listeners=CLIENTS://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller
inter.broker.listener.name=CLIENTS
listener.security.protocol.map=CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT
log.dirs=$folder/data
log.cleaner.dedupe.buffer.size=8388608
num.partitions=4
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=500
$(printf '%s\n' "$@")
END
[[ -f $folder/data/meta.properties ]] ||
  "${java[@]}" kafka.tools.StorageTool format --cluster-id T3JkZXJiYXNlS2Fma2ExMg \
    --config "$folder/server.properties"
exec "${java[@]}" kafka.Kafka "$folder/server.properties"
