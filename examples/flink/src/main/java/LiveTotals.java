import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;

/**
 * Keeps the number of orders in each status, and the revenue of each minute, from the topic of
 * --kafka-out. It prints a total whenever that changes: LiveTotals BROKERS TOPIC [--until-end].
 */
public final class LiveTotals {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** What one version of an order adds to the totals. */
  public record Version(
      String id, int number, String status, String symbol, String minute, BigDecimal settled) {
    static Version parse(String message) throws Exception {
      JsonNode order = JSON.readTree(message);
      Instant created = Instant.parse(order.get("created_at").asText());
      return new Version(
          order.get("id").asText(),
          order.get("version").asInt(),
          order.get("status").asText(),
          order.get("symbol").asText(),
          created.truncatedTo(ChronoUnit.MINUTES).toString(),
          new BigDecimal(order.get("settled").asText()));
    }
  }

  /** A total, or a change of one. A count of orders is by status, and has no symbol. */
  public record Total(String group, String symbol, BigDecimal value) {
    Total plus(Total other) {
      return new Total(group, symbol, value.add(other.value));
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
      if (last != null && last.number() >= next.number()) return;
      counted.update(next);
      if (last == null || !last.status().equals(next.status())) {
        if (last != null) out.collect(new Total(last.status(), "", BigDecimal.ONE.negate()));
        out.collect(new Total(next.status(), "", BigDecimal.ONE));
      }
      BigDecimal change = last == null ? next.settled() : next.settled().subtract(last.settled());
      if (change.signum() != 0) out.collect(new Total(next.minute(), next.symbol(), change));
    }
  }

  public static void main(String[] arguments) throws Exception {
    boolean endsAtTheEnd = List.of(arguments).contains("--until-end");
    if (arguments.length != (endsAtTheEnd ? 3 : 2)) {
      System.err.println("Usage: LiveTotals BROKERS TOPIC [--until-end]");
      System.exit(2);
    }
    var source =
        KafkaSource.<String>builder()
            .setBootstrapServers(arguments[0])
            .setTopics(arguments[1])
            .setStartingOffsets(OffsetsInitializer.earliest())
            .setValueOnlyDeserializer(new SimpleStringSchema());
    if (endsAtTheEnd) source.setBounded(OffsetsInitializer.latest());

    var flink = StreamExecutionEnvironment.getExecutionEnvironment();
    flink
        .fromSource(source.build(), WatermarkStrategy.noWatermarks(), "orders")
        .map(Version::parse)
        .keyBy(Version::id)
        .flatMap(new Changes())
        .keyBy(total -> total.group() + "\n" + total.symbol())
        .reduce(Total::plus)
        .map(Total::toJson)
        .print()
        .setParallelism(1);
    flink.execute("Live totals");
  }
}
