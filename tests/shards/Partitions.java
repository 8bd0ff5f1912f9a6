import java.util.HexFormat;
import java.util.Scanner;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;

/** For each line of a count and "x" with a key in hex, prints the partition that a producer picks. */
public class Partitions {
  public static void main(String[] arguments) {
    for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
      int count = input.nextInt();
      byte[] key = HexFormat.of().parseHex(input.next().substring(1));
      System.out.println(BuiltInPartitioner.partitionForKey(key, count));
    }
  }
}
