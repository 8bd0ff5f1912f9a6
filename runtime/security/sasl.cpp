#include "runtime/security/sasl.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/security/stores.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace regent::security {
namespace {

/// Kafka's own requests allow 16,384. A server must not keep a client's thread busy for long.
constexpr std::int32_t most_iterations = 100'000;
/// Of a name that a stranger has claimed.
constexpr std::size_t name_bytes_logged = 100;

const EVP_MD* hash_of(std::string_view mechanism) {
  return mechanism.ends_with("512") ? EVP_sha512() : EVP_sha256();
}

/// What `fill` has OpenSSL write, which is as long as a hash.
std::string hash_sized(const EVP_MD* hash, const auto& fill) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> out{};
  if (!fill(out.data())) {
    throw std::runtime_error(take_openssl_error());
  }
  return {out.begin(), out.begin() + EVP_MD_get_size(hash)};
}

std::string digest(const EVP_MD* hash, std::string_view text) {
  return hash_sized(hash, [&](unsigned char* out) {
    return EVP_Digest(text.data(), text.size(), out, nullptr, hash, nullptr) == 1;
  });
}

std::string sign(const EVP_MD* hash, std::string_view key, std::string_view text) {
  return hash_sized(hash, [&](unsigned char* out) {
    return HMAC(hash, key.data(), static_cast<int>(key.size()), bytes_at(text), text.size(), out,
                nullptr) != nullptr;
  });
}

std::string masked(std::string text, std::string_view mask) {
  for (std::size_t index = 0; index < std::min(text.size(), mask.size()); ++index) {
    text[index] = static_cast<char>(text[index] ^ mask[index]);
  }
  return text;
}

/// In a time that tells neither where they differ, nor how long the secret is.
bool same_secret(std::string_view one, std::string_view other) {
  const std::string first = digest(EVP_sha256(), one);
  return CRYPTO_memcmp(first.data(), digest(EVP_sha256(), other).data(), first.size()) == 0;
}

std::vector<std::string> parts_of(std::string_view token, char mark) {
  constexpr int most_parts = 16;
  return absl::StrSplit(std::string(token), absl::MaxSplits(mark, most_parts));
}

/// The value of the part at `place`, if that is there and has this letter.
std::optional<std::string> attribute(const std::vector<std::string>& parts, std::size_t place,
                                     char letter) {
  const bool found = place < parts.size() && parts[place].starts_with(std::string{letter, '='});
  return found ? std::optional(parts[place].substr(2)) : std::nullopt;
}

std::string escaped_name(const std::string& name) {
  return absl::StrReplaceAll(name, {{"=", "=3D"}, {",", "=2C"}});
}

Error no_login(std::string_view cause) {
  return {ErrorCode::SaslAuthenticationFailed, std::string(cause)};
}

Error wrong_password(std::string_view user) {
  return no_login(fmt::format("the password of \"{}\" is wrong, or there is no such user",
                              printable(user.substr(0, name_bytes_logged))));
}

} // namespace

ScramCredential scram_credential(std::string_view mechanism, std::string salt,
                                 std::string_view salted_password, std::int32_t iterations) {
  const EVP_MD* hash = hash_of(mechanism);
  return {std::move(salt), digest(hash, sign(hash, salted_password, "Client Key")),
          sign(hash, salted_password, "Server Key"), iterations};
}

std::string salt_password(std::string_view mechanism, std::string_view password,
                          std::string_view salt, std::int32_t iterations) {
  const EVP_MD* hash = hash_of(mechanism);
  return hash_sized(hash, [&](unsigned char* out) {
    return PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()), bytes_at(salt),
                             static_cast<int>(salt.size()), iterations, hash, EVP_MD_get_size(hash),
                             out) == 1;
  });
}

std::string fresh_password(std::size_t bytes) {
  std::vector<unsigned char> drawn(bytes);
  if (RAND_bytes(drawn.data(), static_cast<int>(bytes)) != 1) {
    throw std::runtime_error(take_openssl_error());
  }
  return {drawn.begin(), drawn.end()};
}

std::string fresh_nonce() {
  return absl::BytesToHexString(fresh_password(16));
}

Result<std::string> SaslServer::answer(std::string_view token) {
  if (mechanism_ == "PLAIN") {
    return answer_plain(token);
  }
  return transcript_.empty() ? answer_first(token) : answer_final(token);
}

Result<std::string> SaslServer::answer_plain(std::string_view token) {
  const auto parts = parts_of(token, '\0');
  if (parts.size() != 3 || parts[1].empty() || parts[2].empty()) {
    return no_login("the PLAIN token is malformed");
  }
  const auto account = accounts_->passwords.find(parts[1]);
  const bool is_known = account != accounts_->passwords.end();
  if (!same_secret(parts[2], is_known ? account->second : "") || !is_known) {
    return wrong_password(parts[1]);
  }
  if (!parts[0].empty() && parts[0] != parts[1]) {
    return no_login("it asks to act as another user");
  }
  user_ = parts[1];
  return std::string();
}

Result<std::string> SaslServer::answer_first(std::string_view token) {
  const auto parts = parts_of(token, ',');
  const auto name = attribute(parts, 2, 'n');
  const auto nonce = attribute(parts, 3, 'r');
  if (!name || !nonce || nonce->empty() || parts[0] != "n") {
    return no_login("the first SCRAM message is malformed");
  }
  if (!parts[1].empty() && attribute(parts, 1, 'a') != name) {
    return no_login("it asks to act as another user");
  }
  if (std::ranges::any_of(parts, [](const std::string& part) {
        return config::listener_name(part) == "TOKENAUTH=TRUE";
      })) {
    return no_login("it shows a delegation token, and Regent takes none");
  }
  claimed_ = absl::StrReplaceAll(*name, {{"=3D", "="}, {"=2C", ","}});
  const auto credential = accounts_->rights->credential(claimed_, mechanism_);
  if (!credential || !*credential || escaped_name(claimed_) != *name) {
    return credential ? wrong_password(claimed_) : credential.error();
  }
  credential_ = **credential;
  binding_ = fmt::format("n,{},", parts[1]);
  nonce_.insert(0, *nonce);
  std::string reply =
      fmt::format("r={},s={},i={}", nonce_, to_base64(credential_.salt), credential_.iterations);
  transcript_ = fmt::format("{},{},", token.substr(binding_.size()), reply);
  return reply;
}

Result<std::string> SaslServer::answer_final(std::string_view token) {
  const EVP_MD* hash = hash_of(mechanism_);
  const auto parts = parts_of(token, ',');
  const auto proof = from_base64(attribute(parts, parts.size() - 1, 'p').value_or(""));
  // librdkafka before 2.6.1 puts its own nonce before the whole one once more.
  if (attribute(parts, 0, 'c') != to_base64(binding_) ||
      !attribute(parts, 1, 'r').value_or("").ends_with(nonce_) || !proof ||
      std::ssize(*proof) != EVP_MD_get_size(hash)) {
    return no_login("the final SCRAM message is malformed");
  }
  transcript_ += token.substr(0, token.rfind(','));
  const std::string client_key = masked(*proof, sign(hash, credential_.stored_key, transcript_));
  if (!same_secret(digest(hash, client_key), credential_.stored_key)) {
    return wrong_password(claimed_);
  }
  user_ = claimed_;
  return "v=" + to_base64(sign(hash, credential_.server_key, transcript_));
}

std::string Account::salted(const std::string& salt, std::int32_t iterations) const {
  const std::scoped_lock lock(mutex_);
  if (salting_ != std::pair(salt, iterations)) {
    salted_ = salt_password(mechanism, password, salt, iterations);
    salting_ = {salt, iterations};
  }
  return salted_;
}

std::string SaslClient::first() {
  if (account_->mechanism == "PLAIN") {
    return '\0' + account_->user + '\0' + account_->password;
  }
  transcript_ = fmt::format("n={},r={}", escaped_name(account_->user), nonce_);
  return "n,," + transcript_;
}

Result<std::optional<std::string>> SaslClient::answer(std::string_view token) {
  const std::optional<std::string> done;
  if (account_->mechanism == "PLAIN") {
    return done;
  }
  const auto parts = parts_of(token, ',');
  if (server_signature_) {
    const auto shown = from_base64(attribute(parts, 0, 'v').value_or(""));
    return shown && same_secret(*shown, *server_signature_)
               ? Result(done)
               : no_login("the server has not proved that it knows the password");
  }
  const std::string nonce = attribute(parts, 0, 'r').value_or("");
  const auto salt = from_base64(attribute(parts, 1, 's').value_or("?"));
  const auto count = config::parse_integer(attribute(parts, 2, 'i').value_or("")).value_or(0);
  if (!nonce.starts_with(nonce_) || !salt || count < least_iterations || count > most_iterations) {
    return no_login(fmt::format("the server's SCRAM message is malformed, or its iterations are "
                                "not from {} to {}",
                                least_iterations, most_iterations));
  }
  const EVP_MD* hash = hash_of(account_->mechanism);
  const std::string salted = account_->salted(*salt, static_cast<std::int32_t>(count));
  const std::string opening = fmt::format("c={},r={}", to_base64("n,,"), nonce);
  transcript_ += fmt::format(",{},{}", token, opening);
  const std::string client_key = sign(hash, salted, "Client Key");
  server_signature_ = sign(hash, sign(hash, salted, "Server Key"), transcript_);
  const std::string proof = masked(client_key, sign(hash, digest(hash, client_key), transcript_));
  return std::optional(fmt::format("{},p={}", opening, to_base64(proof)));
}

} // namespace regent::security
