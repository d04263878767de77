package child

import (
	"runtime"
	"slices"
	"testing"
)

var credentials = []string{"OPENAI_*", "anthropic_*", "AWS_*", "AZURE_*", "GOOGLE_APPLICATION_CREDENTIALS", "GH_*", "GITHUB_ENTERPRISE_TOKEN", "DESKHAND_TOKEN"}

func TestWhoInheritsWhat(t *testing.T) {
	for _, group := range []struct {
		driver, agent bool
		names         []string
	}{
		{true, true, []string{"PATH", "HOME", "DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK",
			"GNOME_KEYRING_CONTROL", "XKB_DEFAULT_KEYMAP", "CUAHOST_LIBRARY", "CUA_DRIVER_RS_HOME", "AWS_REGION",
			"PWD", "OLDPWD", "SUDO_ASKPASS", "DESKTOP_SESSION", "XDG_SESSION_TYPE", "SESSION_MANAGER"}},
		{false, true, []string{"OPENAI_API_KEY", "openai_api_key", "ANTHROPIC_BASE_URL", "GOOGLE_APPLICATION_CREDENTIALS",
			"AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "GITHUB_ENTERPRISE_TOKEN"}},
		{false, false, []string{"DESKHAND_TOKEN", "Deskhand_Admin_Token", "DESKHAND_YOLO", "GH_TOKEN", "github_token",
			"GITHUB_APP_ID", "SLACK_SIGNING_SECRET", "TELEGRAM_BOT_TOKEN", "EMAIL_PASSWORD", "MODAL_TOKEN_ID",
			"DAYTONA_API_KEY", "STRIPE_SECRET_KEY", "STRIPE_API_KEY", "DATABASE_URL", "NPM_TOKEN", "PGPASSWORD", "JWT_SECRET",
			"MYSQL_PWD", "SSHPASS", "BW_SESSION", "OP_SESSION_work", "DOCKER_AUTH_CONFIG", "REDISCLI_AUTH",
			"NEWVENDOR_APIKEY", "GOOGLE_CLIENT_SECRET", "STORAGE_CONNECTION_STRING", "VIRTUAL_ENV", "PYTHONHOME", "NOTIFY_SOCKET",
			"OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_CLIENT_KEY",
			"my-api-key", "app.secret", "API_TOKEN2", "DB_PASSWORD_1", "sshPrivateKey", "AWSSECRETKEY", "WALLET_MNEMONIC", "WALLET_SEED_PHRASE",
			"SITE_COOKIE", "SUPABASE_JWT", "DEPLOY_CREDS", "API_AUTH_HEADER", "npm_config_//npm.test/:_authToken"}},
	} {
		for _, name := range group.names {
			entry := name + "=value"
			driver, agent := slices.Contains(DriverEnv([]string{entry}), entry), slices.Contains(AgentEnv([]string{entry}, credentials), entry)
			if driver != group.driver || agent != group.agent {
				t.Errorf("%s: driver %v, agent %v; want %v, %v", name, driver, agent, group.driver, group.agent)
			}
		}
	}
}

func TestValuesAreJudgedByTheirShape(t *testing.T) {
	for entry, inherited := range map[string]bool{
		"CACHE=redis://:hunter2@cache:6379":                                                 false,
		"HTTPS_PROXY=http://ada:p@ss@proxy:3128":                                            false,
		"AZURE_DB=postgres://ada:hunter2@db/app":                                            false,
		"DB=ada:hunter2@tcp(db:3306)/app":                                                   false,
		"DB=Server=db;Uid=ada;Pwd=hunter2":                                                  false,
		"DB=jdbc:mysql://db/app?password=hunter2":                                           false,
		"OPTS=-Ddb.password=hunter2":                                                        false,
		"MINE=ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2":                                            false,
		"MINE=0f3a9c1d5e7b24680f3a9c1d5e7b2468":                                             true,
		"MINE=a1B2c3D4e5F6g7H8i9J0k1+L2m3/N4o5P6==":                                         false,
		"ALERTS=https://chat.test/services/T01/B02/a1B2c3D4e5F6g7H8i9J0k1L2":                false,
		"BLOBS=https://blobs.test/a?sv=2024&sig=abc%3D":                                     false,
		"REPO=https://hunter2@git.test/a":                                                   false,
		"BUILD_ID=a1B2c3D4e5F6g7H8i9J0k1L2m3":                                               true,
		"HYPRLAND_INSTANCE_SIGNATURE=0f3a9c1d5e7b24680f3a9c1d5e7b2468_1700000000":           true,
		"ANTHROPIC_MODEL=us.anthropic.claude-sonnet-4-20250514-v1":                          true,
		"HTTPS_PROXY=http://proxy:3128":                                                     true,
		"REMOTE=ssh://git@host:22/a@b":                                                      true,
		"PATH=/opt/sk-a1B2c3D4e5F6g7H8/bin:/bin":                                            runtime.GOOS != "windows",
		"DBUS_SESSION_BUS_ADDRESS=unix:path=/tmp/bus,guid=0f3a9c1d5e7b24680f3a9c1d5e7b2468": true,
	} {
		driver, agent := slices.Contains(DriverEnv([]string{entry}), entry), slices.Contains(AgentEnv([]string{entry}, credentials), entry)
		if driver != inherited || agent != inherited {
			t.Errorf("%s: driver %v, agent %v; want %v", entry, driver, agent, inherited)
		}
	}
}

func TestAgentDefaults(t *testing.T) {
	if env := AgentEnv(nil, nil); Getenv(env, "HOME") == "" || Getenv(env, "PYTHONUTF8") != "1" {
		t.Errorf("from nothing: %q", env)
	}
	if own := []string{"HOME=/h", "PYTHONUTF8=0"}; !slices.Equal(AgentEnv(own, nil), own) {
		t.Errorf("from %q: %q", own, AgentEnv(own, nil))
	}
}

func TestMerge(t *testing.T) {
	base := []string{"A=1", "B=2", "A=3", "AB=4"}
	if got := Merge(base, []string{"A=", "B=x=y", "C=5", "C=6"}); !slices.Equal(got, []string{"AB=4", "B=x=y", "C=6"}) {
		t.Errorf("Merge = %q", got)
	}
	if base[0] != "A=1" || Getenv(base, "A") != "3" {
		t.Errorf("base = %q", base)
	}
}

func TestBatchArgumentsStayText(t *testing.T) {
	if !isBatch(`C:\Program Files\npx.CMD`) || isBatch(`node.exe`) {
		t.Error("isBatch is wrong")
	}
	got, err := batchCommandLine([]string{`C:\Program Files\npx.cmd`, `a&b`, `say "hi"`, `dir\`, `%PATH%`, ``})
	want := `cmd.exe /e:on /v:off /d /s /c ""C:\Program Files\npx.cmd" "a&b" "say ""hi""" "dir\\" "%%cd:~,%PATH%%cd:~,%" """`
	if got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	if _, err := batchCommandLine([]string{"x.cmd", "two\nlines"}); err == nil {
		t.Error("a line break was accepted")
	}
}
