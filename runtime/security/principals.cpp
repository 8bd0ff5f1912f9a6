#include "runtime/security/principals.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "runtime/security/stores.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <pcre2.h>

#include <array>

namespace regent::security {
namespace {

constexpr std::uint32_t most_match_steps = 100'000;
constexpr std::size_t max_name_bytes = 16'384;

/// Empty for the attributes that Java writes as numbers.
std::string_view keyword_of(int nid) {
  switch (nid) {
  case NID_commonName: return "CN";
  case NID_localityName: return "L";
  case NID_stateOrProvinceName: return "ST";
  case NID_organizationName: return "O";
  case NID_organizationalUnitName: return "OU";
  case NID_countryName: return "C";
  case NID_streetAddress: return "STREET";
  case NID_domainComponent: return "DC";
  case NID_userId: return "UID";
  default: return {};
  }
}

std::string escaped_value(std::string_view text) {
  const auto first = text.find_first_not_of(" \r");
  const auto last = text.find_last_not_of(" \r");
  std::string out;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char c = text[index];
    if (c == '\0' || index < first || index > last ||
        std::string_view(",=+<>#;\"\\").find(c) != std::string_view::npos) {
      out += '\\';
    }
    out += c == '\0' ? "00" : std::string(1, c);
  }
  return out;
}

/// Takes over what OpenSSL has allocated.
std::string adopted(unsigned char* bytes, int size) {
  std::string text(reinterpret_cast<const char*>(bytes), std::max(size, 0));
  OPENSSL_free(bytes);
  return text;
}

std::string attribute_of(const X509_NAME_ENTRY* entry) {
  const ASN1_OBJECT* type = X509_NAME_ENTRY_get_object(entry);
  const ASN1_STRING* value = X509_NAME_ENTRY_get_data(entry);
  std::string name(keyword_of(OBJ_obj2nid(type)));
  unsigned char* bytes = nullptr;
  if (name.empty()) {
    std::array<char, 256> number{};
    OBJ_obj2txt(number.data(), number.size(), type, 1);
    name = number.data();
  } else if (const int size = ASN1_STRING_to_UTF8(&bytes, value); size >= 0) {
    return name + "=" + escaped_value(adopted(bytes, size));
  }
  const int size = i2d_ASN1_PRINTABLE(value, &bytes);
  return name + "=#" + absl::BytesToHexString(adopted(bytes, size));
}

using Pattern = Held<pcre2_code, pcre2_code_free>;

Result<Pattern> compile_pattern(std::string_view text) {
  int code = 0;
  PCRE2_SIZE offset = 0;
  Pattern pattern(pcre2_compile(bytes_at(text), text.size(), PCRE2_UTF, &code, &offset, nullptr));
  if (pattern) {
    return pattern;
  }
  std::array<unsigned char, 256> words{};
  pcre2_get_error_message(code, words.data(), words.size());
  return failure(ErrorCode::InvalidConfig, "the pattern {} is malformed: {}", text,
                 reinterpret_cast<const char*>(words.data()));
}

Held<pcre2_match_context, pcre2_match_context_free> match_limits() {
  Held<pcre2_match_context, pcre2_match_context_free> limits(pcre2_match_context_create(nullptr));
  pcre2_set_match_limit(limits.get(), most_match_steps);
  return limits;
}

std::optional<std::string> replace_all(const Pattern& pattern, const std::string& text,
                                       std::string_view replacement, std::uint32_t options = 0) {
  std::vector<unsigned char> out(max_name_bytes);
  PCRE2_SIZE size = out.size();
  const int count = pcre2_substitute(
      pattern.get(), bytes_at(text), text.size(), 0,
      options | PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY, nullptr,
      match_limits().get(), bytes_at(replacement), replacement.size(), out.data(), &size);
  return count < 0 ? std::nullopt : std::optional(std::string(out.data(), out.data() + size));
}

/// From Java's notation to PCRE's. A number that names no group stands for itself.
std::string replacement_for(std::string_view text, const Pattern& pattern) {
  std::uint32_t groups = 0;
  pcre2_pattern_info(pattern.get(), PCRE2_INFO_CAPTURECOUNT, &groups);
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    char c = text[at++];
    if (c == '$' && text.substr(at).starts_with('{')) {
      out += c;
      continue;
    }
    std::optional<std::uint32_t> group;
    for (; c == '$' && at < text.size() && absl::ascii_isdigit(text[at]); ++at) {
      const std::uint32_t longer = (10 * group.value_or(0)) + (text[at] - '0');
      if (longer > groups) {
        break;
      }
      group = longer;
    }
    c = c == '\\' && at < text.size() ? text[at++] : c;
    out += group ? fmt::format("${{{}}}", *group) : std::string(c == '$' ? 2 : 1, c);
  }
  return out;
}

/// Takes what comes before the next slash that has no backslash, and that slash.
std::optional<std::string_view> take_to_slash(std::string_view& text) {
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '/') {
      return std::exchange(text, text.substr(at + 1)).substr(0, at);
    }
  }
  return std::nullopt;
}

bool take_word(std::string_view& text, std::string_view word) {
  const bool found = text.starts_with(word);
  text = found ? text.substr(word.size()) : text;
  return found;
}

} // namespace

std::string subject_of(const X509& certificate) {
  const X509_NAME* name = X509_get_subject_name(&certificate);
  std::vector<std::vector<std::string>> parts;
  for (int index = 0, last_set = -1; index < X509_NAME_entry_count(name); ++index) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, index);
    if (std::exchange(last_set, X509_NAME_ENTRY_set(entry)) != X509_NAME_ENTRY_set(entry)) {
      parts.emplace_back();
    }
    parts.back().push_back(attribute_of(entry));
  }
  std::string subject;
  for (; !parts.empty(); parts.pop_back()) {
    subject += fmt::format("{}{}", subject.empty() ? "" : ",", fmt::join(parts.back(), "+"));
  }
  return subject;
}

struct MappingRules::Rule {
  Pattern pattern;
  std::string replacement;
  /// Puts the whole name in one case. Empty for neither.
  std::string_view recasing;
};

Result<MappingRules> MappingRules::parse(std::string_view text) {
  const Error malformed{ErrorCode::InvalidConfig,
                        "each rule must be DEFAULT, or RULE:pattern/replacement/ with L, U or "
                        "nothing after it"};
  MappingRules made;
  for (text = config::trim(text); !text.empty(); text = config::trim(text)) {
    if (take_word(text, "DEFAULT")) {
      made.rules_.emplace_back();
    } else if (take_word(text, "RULE:")) {
      const auto source = take_to_slash(text);
      const auto replacement = take_to_slash(text);
      auto pattern = source && replacement ? compile_pattern(*source) : malformed;
      if (!pattern) {
        return pattern.error();
      }
      Rule rule{.replacement = replacement_for(*replacement, *pattern)};
      rule.pattern = std::move(*pattern);
      if (take_word(text, "L")) {
        rule.recasing = "\\L$0";
      } else if (take_word(text, "U")) {
        rule.recasing = "\\U$0";
      }
      made.rules_.push_back(std::make_shared<const Rule>(std::move(rule)));
    }
    text = config::trim(text);
    if (!text.empty() && !take_word(text, ",")) {
      return malformed;
    }
  }
  return made;
}

std::optional<std::string> MappingRules::name_for(const std::string& subject) const {
  static const Pattern everything = *compile_pattern("(?s).+");
  const Held<pcre2_match_data, pcre2_match_data_free> data(pcre2_match_data_create(1, nullptr));
  for (const auto& rule : rules_) {
    if (!rule) {
      return subject;
    }
    const int found =
        pcre2_match(rule->pattern.get(), bytes_at(subject), subject.size(), 0,
                    PCRE2_ANCHORED | PCRE2_ENDANCHORED, data.get(), match_limits().get());
    if (found == PCRE2_ERROR_NOMATCH) {
      continue;
    }
    auto name = found < 0 ? std::nullopt : replace_all(rule->pattern, subject, rule->replacement);
    return name && !rule->recasing.empty()
               ? replace_all(everything, *name, rule->recasing, PCRE2_SUBSTITUTE_EXTENDED)
               : name;
  }
  return std::nullopt;
}

} // namespace regent::security
