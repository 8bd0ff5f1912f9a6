#include "tools/cli/inquiry.hpp"

#include "messages/printable.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace regent::cli {

void Inquiry::add_flags(Flags& flags) {
  flags.required("--http", http,
                 "The --http address of a running Regent. The exit status is 3 if that is\n"
                 "a standby, and 1 if there is no answer",
                 "HOST:PORT");
  flags.option("--json", json, "Print JSON, in which no list is cut short");
}

int Inquiry::make(const monitor::HttpRequest& request,
                  const std::optional<monitor::HttpRequest>& otherwise) const {
  const auto address = monitor::parse_http_address(http);
  if (!address) {
    return fail(exit_bad_usage, address.error());
  }
  constexpr int not_found = 404;
  auto response = monitor::http_get(*address, request);
  if (otherwise && response && response->status == not_found) {
    if (auto second = monitor::http_get(*address, *otherwise);
        !second || second->status != not_found) {
      response = std::move(second);
    }
  }
  if (!response) {
    return fail(exit_failed, response.error());
  }
  const auto [output, error] =
      monitor::report_on(*response, subject, json ? monitor::Form::Json : monitor::Form::Tables);
  fmt::print("{}", output);
  if (std::fflush(stdout) != 0) {
    return fail(exit_failed, {ErrorCode::UnknownServerError, "cannot write to standard output"});
  }
  if (error) {
    return fail(error.code == ErrorCode::NotController ? exit_standby : exit_failed, error);
  }
  return exit_ok;
}

int Inquiry::fail(int status, const Error& error) const {
  fmt::print(stderr, "regent {}: {}\n", command, printable(error.message));
  return status;
}

} // namespace regent::cli
