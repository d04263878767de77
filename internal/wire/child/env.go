package child

import (
	"os"
	"os/user"
	"runtime"
	"slices"
	"strings"
)

// DriverEnv returns base without anything that looks like a credential, and
// without the engine's own settings. The driver needs no secret, and the apps
// that it launches inherit what it has.
func DriverEnv(base []string) []string {
	return without(base, func(name string) bool { return hostOnly(name) || credential(name) })
}

// AgentEnv returns base without the host's own secrets. Model providers'
// credentials stay, HOME is always set, and Python defaults to UTF-8.
func AgentEnv(base []string) []string {
	env := without(base, func(name string) bool { return hostOnly(name) || credential(name) && !provider(name) })
	if Getenv(env, "HOME") == "" {
		env = Merge(env, []string{"HOME=" + home(env)})
	}
	if Getenv(env, "PYTHONUTF8") == "" {
		env = Merge(env, []string{"PYTHONUTF8=1"})
	}
	return env
}

// Merge returns base with each NAME=value of overrides applied in order. An
// empty value removes the variable.
func Merge(base, overrides []string) []string {
	env := append(make([]string, 0, len(base)+len(overrides)), base...)
	for _, entry := range overrides {
		name, value, _ := strings.Cut(entry, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return named(old, name) })
		if value != "" {
			env = append(env, entry)
		}
	}
	return env
}

// Getenv returns the value that a child with env would see for name.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if named(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

func named(entry, name string) bool {
	have, _, _ := strings.Cut(entry, "=")
	return have == name || runtime.GOOS == "windows" && strings.EqualFold(have, name)
}

func without(base []string, drop func(upperName string) bool) []string {
	env := make([]string, 0, len(base))
	for _, entry := range base {
		if name, _, _ := strings.Cut(entry, "="); !drop(strings.ToUpper(name)) {
			env = append(env, entry)
		}
	}
	return env
}

func home(env []string) string {
	if profile := Getenv(env, "USERPROFILE"); profile != "" {
		return profile
	}
	if me, err := user.Current(); err == nil && me.HomeDir != "" {
		return me.HomeDir
	}
	return os.TempDir()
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
	for word := range strings.SplitSeq(name, "_") {
		switch word {
		case "KEY", "KEYS", "PASS", "PAT", "WEBHOOK", "CREDENTIAL", "CREDENTIALS", "DSN":
			return true
		}
		for _, suffix := range []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY"} {
			if strings.HasSuffix(word, suffix) {
				return true
			}
		}
	}
	return strings.HasSuffix(name, "_BASE_URL") || strings.HasSuffix(name, "_API_BASE") || name == "DATABASE_URL"
}

// provider reports whether a credential may be a model provider's. There are too
// many to list, but nearly all name theirs VENDOR_API_KEY.
func provider(name string) bool {
	if hasPrefix(name, "STRIPE_", "SENDGRID_", "MAILGUN_", "RESEND_", "DD_", "DATADOG_", "HEROKU_") {
		return false
	}
	return slices.ContainsFunc([]string{"_API_KEY", "_APIKEY", "_BASE_URL", "_API_BASE"}, func(end string) bool { return strings.HasSuffix(name, end) }) ||
		hasPrefix(name, "ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "AZURE_", "GEMINI_", "GOOGLE_", "AWS_", "COPILOT_", "OPENCODE_",
			"HF_", "HUGGING", "CLOUDFLARE_", "DATABRICKS_", "REPLICATE_")
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
