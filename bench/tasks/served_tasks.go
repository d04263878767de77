package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// The account that each app has.
const appUser, appPassword = "ada", "sesame-7f3a"

// nestedYAML is what an editor that indents by itself gets wrong.
const nestedYAML = "jobs:\n  test:\n    steps:\n      - run: echo \"(ok)\"\n\n  lint: [a, b]\nname: ci\n"

func longScript(changed int) string {
	var b strings.Builder
	for i := range 300 {
		fmt.Fprintf(&b, "if x%d:\n    limit = %d\n", i, map[bool]int{false: 1000 + i, true: 7}[i == changed])
	}
	return b.String()
}

func goTo(address string) args { return args{"action": "navigate", "url": address} }
func press(label string) args  { return args{"action": "click", "label": label} }
func enter(label, value string) args {
	return args{"action": "set_value", "label": label, "value": value}
}

var servedTasks = []servedTask{
	{
		name: "jupyter-edit", start: startJupyter, files: map[string]string{"notes.txt": "thé\n"},
		play: func(p *model, site string) {
			p.look(batch(goTo(site+"/lab/tree/limits.py"), args{"action": "wait_for", "label": "limit = 1000", "seconds": 30}))
			text := p.readAll(args{"label": "code editor"}, `(?s).*`)
			p.batch(enter("code editor", strings.Replace(text, "= 1250", "= 7", 1)), key("ctrl+s"), enter("Upload Files", "notes.txt"))
		},
		judge: func(s *server) error {
			return errors.Join(fileHolds("limits.py", longScript(250))(s.folder), fileHolds("notes.txt", "thé\n")(s.folder))
		},
	},
	{
		name: "gitea-file", start: startGitea,
		play: func(p *model, site string) {
			p.look(batch(goTo(site+"/user/login"), enter("Username or Email Address", appUser), enter("Password", appPassword), key("return"),
				args{"action": "wait_for", "label": "ada/shop", "seconds": 30},
				goTo(site+"/ada/shop/_new/main/"), enter("Name your file", "ci.yaml"), args{"action": "wait_for", "label": "code editor", "seconds": 30},
				args{"action": "type", "label": "code editor", "text": nestedYAML}, args{"action": "click", "label": "Commit Changes", "role": "button"}))
		},
		judge: func(s *server) error {
			saved, err := s.ask(http.MethodGet, "/api/v1/repos/ada/shop/raw/ci.yaml", nil)
			if err == nil && saved != nestedYAML {
				return fmt.Errorf("the file holds %q", saved)
			}
			return err
		},
	},
	{
		name: "wagtail-text", start: startWagtail,
		play: func(p *model, site string) {
			p.look(batch(goTo(site+"/admin/pages/3/edit/"), enter("Username", appUser), enter("Password", appPassword), key("return"),
				args{"action": "wait_for", "label": "Old first line", "seconds": 30}))
			p.look(batch(args{"action": "set_value", "label": "Body", "role": "entry", "value": "The total is 1250\nDue on 9 March"}, press("More actions"), press("Publish")))
		},
		judge: func(s *server) error {
			const query = `import re, sqlite3; print(re.findall(r">([^<]+)</p>", sqlite3.connect("db.sqlite3").execute("select body from home_homepage").fetchone()[0]))`
			saved, err := s.run("python/bin/python", "-c", query)
			if err == nil && saved != "['The total is 1250', 'Due on 9 March']\n" {
				return fmt.Errorf("the page holds %s", saved)
			}
			return err
		},
	},
}

func startJupyter(s *server) error {
	if err := os.WriteFile(filepath.Join(s.folder, "limits.py"), []byte(longScript(-1)), 0o600); err != nil {
		return err
	}
	if err := s.leaveRoot(); err != nil {
		return err
	}
	return s.serve("python/bin/jupyter-lab", "--no-browser", "--sock="+s.socket, "--IdentityProvider.token=", "--LabApp.news_url=",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly")
}

// leaveRoot is for an app that will not run as root. It gives the app's files to the user nobody.
func (s *server) leaveRoot() error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	s.asUser, s.env = []string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}, append(s.env, "USER=nobody")
	return filepath.WalkDir(s.folder, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	})
}

func startGitea(s *server) error {
	config := filepath.Join(s.folder, "app.ini")
	settings := fmt.Sprintf("WORK_PATH = %s\n[server]\nPROTOCOL = http+unix\nHTTP_ADDR = %s\nROOT_URL = %s/\nOFFLINE_MODE = true\nDISABLE_SSH = true\n"+
		"[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n", s.folder, s.socket, s.URL)
	if err := errors.Join(os.WriteFile(config, []byte(settings), 0o600), s.leaveRoot()); err != nil {
		return err
	}
	const gitea = "gitea/bin/gitea"
	for _, step := range []string{"migrate", "admin user create --must-change-password=false --email ada@example.test --username " + appUser + " --password " + appPassword} {
		if _, err := s.run(gitea, append([]string{"--config", config}, strings.Fields(step)...)...); err != nil {
			return err
		}
	}
	if err := s.serve(gitea, "--config", config, "web"); err != nil {
		return err
	}
	_, err := s.ask(http.MethodPost, "/api/v1/user/repos", strings.NewReader(`{"name": "shop", "auto_init": true, "readme": "Default", "default_branch": "main"}`))
	return err
}

// serveDjango runs Django's own server on a socket.
const serveDjango = `
import socket, sys
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from cms.wsgi import application

class Server(ThreadedWSGIServer):
    def get_request(self):
        return self.socket.accept()[0], ("127.0.0.1", 0)

server = Server(("127.0.0.1", 0), WSGIRequestHandler)
server.socket.close()
server.socket = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
server.set_app(StaticFilesHandler(application))
WSGIRequestHandler.disable_nagle_algorithm = False
server.serve_forever()
`

func startWagtail(s *server) error {
	if err := os.CopyFS(s.folder, os.DirFS(filepath.Join(s.tools, "site"))); err != nil {
		return err
	}
	return s.serve("python/bin/python", "-c", serveDjango, s.socket)
}
