#include "messages/security/jaas.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"

#include <algorithm>

namespace regent::security {
namespace {

/// Keeps its first fault, and is at the end from then on.
class JaasReader {
public:
  explicit JaasReader(std::string_view text) : text_(text), rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) {
      rest_.remove_prefix(3);
    }
    if (rest_.find('\0') != std::string_view::npos) {
      fail("text in UTF-8, not UTF-16 or a binary file");
    }
  }

  Result<JaasFile> file() {
    JaasFile entries;
    while (!at_end()) {
      const std::string name = word("the name of an entry");
      if (entries.contains(name)) {
        fail("each entry only once");
      }
      LoginModules& modules = entries[name];
      expect('{');
      while (!error_ && !take('}')) {
        modules.push_back(login_module());
      }
      expect(';');
    }
    return error_ ? Result<JaasFile>(error_) : entries;
  }

  Result<LoginModules> modules() {
    LoginModules found{login_module()};
    while (!at_end()) {
      found.push_back(login_module());
    }
    return error_ ? Result<LoginModules>(error_) : found;
  }

private:
  LoginModule login_module() {
    constexpr std::string_view flags = "required, requisite, sufficient or optional";
    LoginModule made{word("the class of a login module")};
    const std::string flag = config::listener_name(word(flags));
    if (flag != "REQUIRED" && flag != "REQUISITE" && flag != "SUFFICIENT" && flag != "OPTIONAL") {
      fail(flags);
    }
    while (!error_ && !take(';')) {
      std::string key = word("an option, or ';' after the last");
      expect('=');
      made.options[std::move(key)] = word("an option's value");
    }
    return made;
  }

  static bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

  bool at_end() {
    while (!rest_.empty()) {
      if (is_space(rest_.front())) {
        rest_.remove_prefix(1);
      } else if (rest_.starts_with("//")) {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (!rest_.starts_with("/*")) {
        return false;
      } else if (const auto end = rest_.find("*/", 2); end != std::string_view::npos) {
        rest_.remove_prefix(end + 2);
      } else {
        fail("the end of a comment");
      }
    }
    return true;
  }

  bool take(char mark) {
    const bool found = !at_end() && rest_.front() == mark;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void expect(char mark) {
    if (!take(mark)) {
      fail(fmt::format("'{}'", mark));
    }
  }

  std::string word(std::string_view expected) {
    for (const char quote : {'"', '\''}) {
      if (take(quote)) {
        return quoted(quote);
      }
    }
    const auto* end = std::ranges::find_if(rest_, [](char c) {
      return is_space(c) || std::string_view("{};=\"'/").find(c) != std::string_view::npos;
    });
    std::string found(rest_.begin(), end);
    rest_.remove_prefix(found.size());
    if (found.empty()) {
      fail(expected);
    }
    return found;
  }

  std::string quoted(char quote) {
    std::string found;
    while (!rest_.empty() && rest_.front() != '\n' && rest_.front() != '\r') {
      const char c = next();
      if (c == quote) {
        return found;
      }
      found += c == '\\' && !rest_.empty() ? escaped() : c;
    }
    fail("a closing quote");
    return found;
  }

  char escaped() {
    const auto is_octal = [](char c) { return c >= '0' && c <= '7'; };
    const char first = next();
    if (!is_octal(first)) {
      const auto place = std::string_view("abfnrtv").find(first);
      return place == std::string_view::npos ? first : std::string_view("\a\b\f\n\r\t\v")[place];
    }
    int code = first - '0';
    for (int left = first <= '3' ? 2 : 1; left > 0 && !rest_.empty() && is_octal(rest_[0]);
         --left) {
      code = (8 * code) + (next() - '0');
    }
    return static_cast<char>(code);
  }

  char next() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  void fail(std::string_view expected) {
    if (!error_) {
      const auto read = text_.substr(0, text_.size() - rest_.size());
      error_ = failure(ErrorCode::InvalidConfig, "line {}: expected {}",
                       1 + std::ranges::count(read, '\n'), expected);
    }
    rest_ = {};
  }

  std::string_view text_;
  std::string_view rest_;
  Error error_;
};

} // namespace

Result<JaasFile> parse_jaas_file(std::string_view text) {
  return JaasReader(text).file();
}

Result<LoginModules> parse_login_modules(std::string_view text) {
  return JaasReader(text).modules();
}

} // namespace regent::security
