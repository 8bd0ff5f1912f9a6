#include "runtime/security/principals.hpp"
#include "runtime/security/stores.hpp"
#include "tests/support/authority.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/kcat.hpp"
#include "tests/support/locations.hpp"

#include <catch2/catch.hpp>

namespace regent::test {

TEST_CASE("a certificate's holder has the name that Kafka gives it") {
  if (!kafka_available()) {
    return;
  }
  const Authority authority;
  const TempDir folder("principals");
  std::string questions;
  std::string ours;
  int count = 0;
  for (const char* subject :
       {"/C=DE/ST=Bayern/L=M\xC3\x9Cnchen/O=Example, Inc./OU=ServiceUsers/CN=Ann",
        "/DC=org/DC=example/UID=7/street=High St/CN=kafka1.example.org",
        "/emailAddress=ann@example.org/serialNumber=12/title=Dr/CN=Ann", "/O=x/CN=a+UID=b+OU=c",
        R"(/CN= #a"b<c>d;e\\f=g\+h\/i  )"}) {
    const std::string pem = read_file(authority.issue("holder", {subject}).pem);
    const std::string file = folder / std::to_string(++count);
    write_file(file, pem.substr(pem.find("-----BEGIN CERT")));
    const std::string name = security::subject_of(*security::parse_store(pem, "")->certificates[0]);
    for (const char* rules :
         {"DEFAULT", "RULE:^CN=(.*?),OU=ServiceUsers.*$/$1/",
          "RULE:^CN=(.*?),OU=(.*?),O=(.*?),L=(.*?),ST=(.*?),C=(.*?)$/$1@$4/L , DEFAULT",
          "RULE:^.*[Cc][Nn]=([a-zA-Z0-9.]*).*$/$1/U", "RULE:CN=x/y/,RULE:(.*)/[$1]/,DEFAULT",
          R"(RULE:^CN=(?<n>\w+)(x)?.*$/${n}\/$2\$$10$3/)", "RULE:CN=Ann/whole/"}) {
      questions += file + '\t' + rules + '\n';
      ours += security::MappingRules::parse(rules)->name_for(name).value_or("(none)") + '\n';
    }
  }
  const std::string theirs = output_of(
      joined(kafka_jvm(folder, "WARN"), {source_dir() / "tests/secured_kafka/Principals.java"}),
      questions);
  CHECK(lines_of(ours) == lines_of(theirs));
}

} // namespace regent::test
