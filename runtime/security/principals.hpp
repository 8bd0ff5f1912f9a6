// From a certificate to the name by which Kafka's ACLs know its holder.
#pragma once

#include <regent/error.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct x509_st;

namespace regent::security {

/// In Java's form of RFC 2253, which is not OpenSSL's.
[[nodiscard]] std::string subject_of(const x509_st& certificate);

/// The value of ssl.principal.mapping.rules. For any thread.
class MappingRules {
public:
  [[nodiscard]] static Result<MappingRules> parse(std::string_view text);

  /// Absent if no rule matches, or if one takes too long to tell.
  [[nodiscard]] std::optional<std::string> name_for(const std::string& subject) const;

private:
  struct Rule;

  /// Null stands for DEFAULT.
  std::vector<std::shared_ptr<const Rule>> rules_;
};

} // namespace regent::security
