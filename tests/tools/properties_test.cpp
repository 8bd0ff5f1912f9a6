#include "tools/properties/properties.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include <array>
#include <random>

namespace regent::tools {
namespace {

/// As in "1:[key]=[value] ".
std::string entries_of(std::string_view text) {
  const auto properties = parse_properties(text);
  if (!properties) {
    return properties.error().message;
  }
  std::string out;
  for (const auto& [key, value, line] : *properties) {
    out += fmt::format("{}:[{}]=[{}] ", line, key, value);
  }
  return out;
}

/// Writes random entries in any of the forms that Java reads, and keeps what they mean.
class PropertiesWriter {
public:
  explicit PropertiesWriter(unsigned seed) : random_(seed) {}

  void add_entry() {
    if (pick(3) == 0) {
      text += one_of({"", " \t", "# no = entry \\", "  ! nor this"});
      end_line();
    }
    text += one_of({"", "  ", "\t\f"});
    Property property{.line = line_};
    text += 'k';
    property.key = 'k' + add_letters();
    text += one_of({"=", ":", " = ", "\t: ", " ", "\f"});
    property.value = add_letters();
    end_line();
    properties.push_back(std::move(property));
  }

  std::string text;
  std::vector<Property> properties;

private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string_view one_of(const std::vector<std::string_view>& forms) {
    return forms[pick(forms.size())];
  }

  void end_line() {
    text += text.ends_with('\r') ? "\r" : one_of({"\n", "\r", "\r\n"});
    ++line_;
  }

  std::string add_letters() {
    static constexpr auto letters = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"a", "a"},
        {"a", "\\a"},
        {"A", "\\u0041"},
        {" ", "\\ "},
        {"=", "\\="},
        {":", "\\:"},
        {"#", "#"},
        {"\\", "\\\\"},
        {"\n", "\\n"},
        {"\r", "\\r"},
        {"\t", "\\t"},
        {"u", "u"},
        {"\xC3\xA9", "\xE9"},
        {"\xE2\x82\xAC", "\\u20aC"},
        {"\xF0\x9F\x91\x91", "\\uD83D\\uDC51"},
    });
    std::string meaning;
    for (std::size_t count = pick(8); count > 0; --count) {
      if (pick(6) == 0) {
        text += '\\';
        end_line();
        text += one_of({"", "    "});
      }
      const auto& [letter, spelling] = letters.at(pick(letters.size()));
      meaning += letter;
      text += spelling;
    }
    return meaning;
  }

  std::mt19937 random_;
  int line_ = 1;
};

} // namespace

TEST_CASE("properties are read as Java reads them") {
  const auto [text, entries] = GENERATE(table<std::string, std::string>({
      {"", ""},
      {"a=1\nb:2\r\nc 3\rd", "1:[a]=[1] 2:[b]=[2] 3:[c]=[3] 4:[d]=[] "},
      {"  a \t= \f1  \n", "1:[a]=[1  ] "},
      {"a==1\nb = :2\nc d=3\n=4", "1:[a]=[=1] 2:[b]=[:2] 3:[c]=[d=3] 4:[]=[4] "},
      {"#a=1\\\nb=2 # no comment\n !c", "2:[b]=[2 # no comment] "},
      {"a=1,\\\r\n   #2\nb=3", "1:[a]=[1,#2] 3:[b]=[3] "},
      {"a=1\\\n\nb=2\\\\\nc=3\\", "1:[a]=[1] 3:[b]=[2\\] 4:[c]=[3] "},
      {"a=1\\ \nb=2", "1:[a]=[1 ] 2:[b]=[2] "},
      {"\\\n#comment\na\\\n  b=1", "3:[ab]=[1] "},
      {R"(a\=b\ c=\t\q\u0041)", "1:[a=b c]=[\tqA] "},
      {"a=\\u00\\\n  e9\xE9", "1:[a]=[\xC3\xA9\xC3\xA9] "},
      {R"(a=\ud83d\udc51\ud83d)", "1:[a]=[\xF0\x9F\x91\x91\xEF\xBF\xBD] "},
      {"\xEF\xBB\xBF"
       "a=1\na=2",
       "1:[a]=[1] 2:[a]=[2] "},
  }));
  CAPTURE(text);
  CHECK(entries_of(text) == entries);
}

TEST_CASE("a bad escape and UTF-16 are refused with their line") {
  for (const std::string escape : {R"(\users)", R"(\u12)", R"(\u-123)", R"(\u+123)"}) {
    CHECK_THAT(entries_of("a=1\nlog.dirs=C:" + escape),
               Catch::StartsWith("line 2: the value of log.dirs has a \\u"));
  }
  using namespace std::string_literals;
  for (const auto& text : {"\xFF\xFEk\0"s, "\xFE\xFF\0k"s, "k\0=\0"s, "\0k\0="s}) {
    CHECK_THAT(entries_of(text), Catch::Contains("UTF-16"));
  }
}

TEST_CASE("entries survive being written in any form") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    PropertiesWriter writer(seed);
    for (int entry = 0; entry < 10; ++entry) {
      writer.add_entry();
    }
    CAPTURE(seed, writer.text);
    const auto read = parse_properties(writer.text);
    REQUIRE(read);
    REQUIRE((*read == writer.properties));
  }
}

} // namespace regent::tools
