import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import org.apache.kafka.common.security.ssl.SslPrincipalMapper;

/** For each line of a certificate's file, a tab and mapping rules, prints Kafka's name for it. */
public class Principals {
  public static void main(String[] arguments) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      String[] parts = line.split("\t");
      var certificate =
          (X509Certificate)
              CertificateFactory.getInstance("X.509")
                  .generateCertificate(new FileInputStream(parts[0]));
      String subject = certificate.getSubjectX500Principal().getName();
      try {
        out.println(SslPrincipalMapper.fromRules(parts[1]).getName(subject));
      } catch (IOException noRuleApplies) {
        out.println("(none)");
      }
    }
  }
}
