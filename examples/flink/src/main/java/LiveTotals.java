import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/**
 * Keeps the number of orders in each status, and the revenue of each minute, from the topic of
 * --kafka-out. It prints a total whenever that changes: LiveTotals BROKERS TOPIC [--until-end].
 */
public final class LiveTotals {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** What one version of an order adds to the totals. Its legs are not revenue. */
  public record Version(
      long epoch,
      String id,
      int number,
      boolean isExpiry,
      String status,
      String symbol,
      String minute,
      BigDecimal settled) {
    static Version parse(ConsumerRecord<byte[], byte[]> message) throws IOException {
      Header epoch = message.headers().lastHeader("orderbase.epoch");
      JsonNode order = JSON.readTree(message.value());
      Instant created = Instant.parse(order.get("created_at").asText());
      JsonNode history = order.get("history"); // the shortest form of an order has none
      JsonNode last = history == null ? order : history.get(history.size() - 1);
      return new Version(
          epoch == null ? 0 : Long.parseLong(new String(epoch.value(), StandardCharsets.UTF_8)),
          order.get("id").asText(),
          order.get("version").asInt(),
          last.path("expired").asBoolean(),
          order.get("status").asText(),
          order.get("symbol").asText(),
          created.truncatedTo(ChronoUnit.MINUTES).toString(),
          new BigDecimal(order.get("settled").asText()));
    }

    /** A restore can put another version in the place of an expiry. */
    boolean supersedes(Version other) {
      return number > other.number || (number == other.number && other.isExpiry && !isExpiry);
    }
  }

  static final class Versions implements KafkaRecordDeserializationSchema<Version> {
    private static final long serialVersionUID = 1;

    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> message, Collector<Version> out)
        throws IOException {
      out.collect(Version.parse(message));
    }

    @Override
    public TypeInformation<Version> getProducedType() {
      return TypeInformation.of(Version.class);
    }
  }

  /** A total, or a change of one. A count of orders is by status, and has no symbol. */
  public record Total(long epoch, String group, String symbol, BigDecimal value) {
    Total plus(BigDecimal change) {
      return new Total(epoch, group, symbol, value.add(change));
    }

    String toJson() {
      var line = JSON.createObjectNode();
      if (symbol.isEmpty()) return line.put("status", group).put("count", value).toString();
      line.put("minute", group).put("symbol", symbol);
      return line.put("settled", value.toPlainString()).toString();
    }
  }

  /** Ignores repeats and late versions. A newer one takes back what the last one had added. */
  static final class Changes extends RichFlatMapFunction<Version, Total> {
    private static final long serialVersionUID = 1;
    private transient ValueState<Version> counted;

    @Override
    public void open(OpenContext context) {
      counted = getRuntimeContext().getState(new ValueStateDescriptor<>("counted", Version.class));
    }

    @Override
    public void flatMap(Version next, Collector<Total> out) throws Exception {
      Version last = counted.value();
      long epoch = next.epoch();
      if (last != null && last.epoch() < epoch) last = null;
      if (last != null && (last.epoch() > epoch || !next.supersedes(last))) return;
      counted.update(next);
      if (last == null || !last.status().equals(next.status())) {
        if (last != null) out.collect(new Total(epoch, last.status(), "", BigDecimal.ONE.negate()));
        out.collect(new Total(epoch, next.status(), "", BigDecimal.ONE));
      }
      BigDecimal change = last == null ? next.settled() : next.settled().subtract(last.settled());
      if (change.signum() != 0) out.collect(new Total(epoch, next.minute(), next.symbol(), change));
    }
  }

  /** Adds up the changes of the highest epoch. A new one sets every total back to zero. */
  static final class Sums extends RichFlatMapFunction<Total, Total> {
    private static final long serialVersionUID = 1;
    private transient ValueState<Long> epoch;
    private transient MapState<String, Total> totals;

    @Override
    public void open(OpenContext context) {
      epoch = getRuntimeContext().getState(new ValueStateDescriptor<>("epoch", Long.class));
      totals =
          getRuntimeContext()
              .getMapState(new MapStateDescriptor<>("totals", String.class, Total.class));
    }

    @Override
    public void flatMap(Total change, Collector<Total> out) throws Exception {
      long highest = epoch.value() == null ? 0 : epoch.value();
      if (change.epoch() < highest) return;
      if (change.epoch() > highest) {
        for (Total old : totals.values()) out.collect(old.plus(old.value().negate()));
        totals.clear();
        epoch.update(change.epoch());
      }
      String key = change.group() + "\n" + change.symbol();
      Total total = totals.contains(key) ? totals.get(key).plus(change.value()) : change;
      totals.put(key, total);
      out.collect(total);
    }
  }

  public static void main(String[] arguments) throws Exception {
    boolean endsAtTheEnd = List.of(arguments).contains("--until-end");
    if (arguments.length != (endsAtTheEnd ? 3 : 2)) {
      System.err.println("Usage: LiveTotals BROKERS TOPIC [--until-end]");
      System.exit(2);
    }
    var source =
        KafkaSource.<Version>builder()
            .setBootstrapServers(arguments[0])
            .setTopics(arguments[1])
            .setStartingOffsets(OffsetsInitializer.earliest())
            .setDeserializer(new Versions());
    if (endsAtTheEnd) source.setBounded(OffsetsInitializer.latest());

    var flink = StreamExecutionEnvironment.getExecutionEnvironment();
    flink
        .fromSource(source.build(), WatermarkStrategy.noWatermarks(), "orders")
        .keyBy(Version::id)
        .flatMap(new Changes())
        .keyBy(change -> "all") // a new epoch concerns every total
        .flatMap(new Sums())
        .setParallelism(1)
        .map(Total::toJson)
        .setParallelism(1)
        .print()
        .setParallelism(1);
    flink.execute("Live totals");
  }
}
