package child

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/text/redact"
)

// This file judges which variables a child must not inherit. Names are in upper case.

// secret goes by the name, and by the shape of the value. A path is no secret,
// whatever it looks like, and a child that lost PATH or HOME could not run.
func secret(name, value string) bool {
	return credential(name) || login(name) || hasPassword.MatchString(value) ||
		!filepath.IsAbs(value) && (redact.Text(value) != value || isWebAddress.MatchString(value) && redact.Addresses(value) != value || isRandom(name, value))
}

var (
	isWebAddress = regexp.MustCompile(`^(?i:https?|wss?)://`)
	randomText   = regexp.MustCompile(`^[\w+/.-]{24,}=*$`)
	randomRun    = regexp.MustCompile(`[[:alnum:]]{20,}`)
	// identifier names what is random, and yet no secret.
	identifier = regexp.MustCompile(`(?:^|_)(?:(?:G?U|UU)?ID|SHA\d*|COMMIT|REV(?:ISION)?|HASH|DIGEST|CHECKSUM|VERSION|REF|TAG|SIGNATURE|HOSTNAME)$`)
)

// isRandom recognises a key under a name that does not tell. Text in one case is more often a hash or an id.
func isRandom(name, value string) bool {
	run := randomRun.FindString(value)
	return randomText.MatchString(value) && strings.ContainsAny(run, "0123456789") && run != strings.ToLower(run) && run != strings.ToUpper(run) && !identifier.MatchString(name)
}

// hasPassword matches a URL or a database's connection string with a password in it.
var hasPassword = regexp.MustCompile(`://[^\s/:]*:[^\s/]+@|:\S+@(?:tcp|unix)\(|(?i:;\s*(?:pwd|password)\s*=)`)

// login knows the words that mean a secret only in some places: elsewhere they
// name a directory, a socket or the desktop's session.
func login(name string) bool {
	if hasPrefix(name, "CUA_DRIVER_") {
		return false
	}
	return hasSuffix(name, "_PWD", "DBPWD", "_PW", "SSHPASS", "DBPASS", "_AUTH", "_AUTH_CONFIG", "_AUTHORIZATION", "_COOKIES", "_PASSCODE") ||
		hasPrefix(name, "BW_SESSION", "OP_SESSION", "FASTLANE_SESSION")
}

// granted reports whether one of patterns hands on a secret. A wildcard never
// takes in the host's own, nor the address of a service with its password.
func granted(patterns []string, name, value string) bool {
	mustBeNamed := hostOnly(name) || hasPassword.MatchString(value) && !hasSuffix(name, "_BASE_URL", "_API_BASE")
	return !hasPrefix(name, "DESKHAND_") && slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToUpper(pattern)
		matches, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
		return pattern == name || matches && !mustBeNamed
	})
}

// hostOnly reports whether no child may inherit the variable.
func hostOnly(name string) bool {
	switch name {
	case "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME", // would point a child at the host's Python
		"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", // would let it speak to systemd as the host
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"MODAL_TOKEN_ID", "MODAL_TOKEN_SECRET", "DAYTONA_API_KEY":
		return true
	}
	return hasPrefix(name, "DESKHAND_", "GITHUB_APP_") ||
		hasPrefix(name, "OTEL_") && strings.HasSuffix(name, "_HEADERS") || // they hold a collector's key
		credential(name) && hasPrefix(name,
			"TELEGRAM_", "DISCORD_", "SLACK_", "WHATSAPP_", "SIGNAL_", "MATRIX_", "MATTERMOST_", "TEAMS_",
			"TWILIO_", "EMAIL_", "SMTP_", "IMAP_", "GATEWAY_", "RELAY_", "DASHBOARD_", "AUXILIARY_")
}

// credential judges by the words of a name, because no list of providers stays
// complete.
func credential(name string) bool {
	if hasPrefix(name, "CUA_DRIVER_") { // the driver's own settings
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		switch word {
		case "KEY", "KEYS", "PASS", "PAT", "WEBHOOK", "CREDENTIAL", "CREDENTIALS", "CREDS", "DSN", "JWT", "BEARER", "COOKIE", "MNEMONIC", "OTP", "TOTP", "PSK":
			return true
		}
		if hasSuffix(word, "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSWORDS", "PASSPHRASE", "APIKEY", "ACCESSKEY",
			"SECRETKEY", "PRIVATEKEY", "PRIVKEY", "AUTHKEY", "MASTERKEY", "SIGNINGKEY", "LICENSEKEY", "SSHKEY") {
			return true
		}
	}
	return hasSuffix(name, "_BASE_URL", "_API_BASE", "_CONNECTION_STRING", "_CUSTOM_HEADERS", "AUTH_HEADER", "SEED_PHRASE") || name == "DATABASE_URL"
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
