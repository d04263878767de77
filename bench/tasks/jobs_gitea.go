package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// nestedYAML is what an editor that indents by itself gets wrong.
var nestedYAML = [2]string{
	"jobs:\n  test:\n    steps:\n      - run: echo \"(ok)\"\n\n  lint: [a, b]\nname: ci\n",
	"on:\n  push:\n    branches:\n      - 'main'\n\n  tags: {a: b}\nname: release\n",
}

// homeFiles are the files that each app's browser has in its home.
var homeFiles = map[string]string{"notes.txt": "thé\n", "plan.txt": "Sow in März\n"}

var anUpload = values{"file": {"notes.txt", "plan.txt"}, "content": {homeFiles["notes.txt"], homeFiles["plan.txt"]}}

var gitea = realApp{
	name: "gitea", start: startGitea, home: "/", content: "[role=main]", files: homeFiles,
	signIn: []step{open("/user/login"), fill("Username or Email Address", appUser), fill("Password", appPassword), button("Sign In"), await("Repositories")},
	jobs: []job{
		{
			name:   "repository",
			brief:  `Create a private repository "{name}", described as "{about}", initialised with a README, whose default branch is "{branch}".`,
			values: values{"name": {"seeds", "tools"}, "about": {"Seed stock", "What the shed holds"}, "branch": {"trunk", "stem"}},
			policy: []step{
				open("/"), link("New Repository"), look,
				fill("Repository Name", "{name}"), tick("Make repository private"), fill("Description", "{about}"),
				tick("Initialize Repository (Adds .gitignore, License and README)"), fill("Default Branch", "{branch}"), button("Create Repository"), look,
			},
			kept: oneRow(`repository WHERE name = '{name}' AND is_private AND description = '{about}' AND default_branch = '{branch}' AND NOT is_empty`),
		},
		{
			name:   "issue",
			brief:  `In ada/garden, open the issue "{title}" with the text "{text}", the label "repair", and bob as its assignee.`,
			values: values{"title": {"Gate squeaks", "Hose leaks"}, "text": {"It needs oil.", "It needs tape."}},
			policy: []step{
				open("/ada/garden/issues"), link("New Issue"), look,
				fill("Title", "{title}"), fill("Leave a comment", "{text}"),
				click("", "Labels").at(labelList), click("", "repair").at(labelList + " [data-value='2']"), click("textbox", "Title"),
				click("", "Assignees").at(assigneeList), click("", "bob").at(assigneeList + " [data-value='2']"), click("textbox", "Title"), button("Create Issue"), look,
			},
			kept: oneRow(`issue i JOIN issue_label l ON l.issue_id = i.id JOIN label ON label.id = l.label_id JOIN issue_assignees a ON a.issue_id = i.id JOIN user u ON u.id = a.assignee_id
				WHERE i.name = '{title}' AND trim(i.content) = '{text}' AND label.name = 'repair' AND u.name = 'bob'`),
		},
		{
			name:   "close",
			brief:  `In ada/garden, comment "{text}" on the issue "{title}", and close it.`,
			values: values{"title": {"Mend the fence", "Drain the pond"}, "text": {"Fixed today.", "It is dry now."}},
			policy: []step{
				open("/ada/garden/issues"), fill("Search…", "{title}").as("searchbox"), press("Enter"), link("{title}"), look,
				fill("Leave a comment", "{text}"), button("Close with Comment"), look,
			},
			kept: oneRow(`issue i JOIN comment c ON c.issue_id = i.id WHERE i.name = '{title}' AND i.is_closed AND trim(c.content) = '{text}'`),
		},
		{
			name:   "milestone",
			brief:  `In ada/garden, create the milestone "{title}", due on {due}.`,
			values: values{"title": {"Spring", "Harvest"}, "due": {"2028-04-15", "2028-09-30"}},
			policy: []step{
				open("/ada/garden/issues"), link("Milestones").in("Labels").at(".page-content a[href$=milestones]"), link("New Milestone"), look,
				fill("Title", "{title}"), fill("Due Date (optional)", "{due}").as("date").at("[name=deadline]"), button("Create Milestone"), look,
			},
			kept: oneRow(`milestone WHERE name = '{title}' AND date(deadline_unix - 43200, 'unixepoch') = '{due}'`),
		},
		{
			name:   "label",
			brief:  `In ada/garden, create the label "{name}", described as "{about}", with the colour {colour}.`,
			values: values{"name": {"urgent", "later"}, "about": {"Before the frost", "After the thaw"}, "colour": {"#cc3300", "#3366aa"}},
			policy: []step{
				open("/ada/garden/issues"), link("Labels"), button("New Label"), look.at("#issue-label-edit-modal"),
				fill("Label name", "{name}"), fill("Description", "{about}"), fill("Color", "{colour}").at("input[name=color]"), press("Tab"), button("Save"), look,
			},
			kept: oneRow(`label WHERE name = '{name}' AND description = '{about}' AND color = '{colour}'`),
		},
		{
			name:   "collaborator",
			brief:  `Add {user} to ada/garden as a collaborator who can only read.`,
			values: values{"user": {"carol", "dave"}},
			policy: []step{
				open("/ada/garden/settings"), link("Collaborators"), look,
				fill("Search users…", "{user}"), button("Add Collaborator"), look,
				click("", "Write").in("{user}").at(newestAccess), click("", "Read").in("{user}").at(newestAccess + " [data-value='1']"), look,
			},
			kept: oneRow(`collaboration c JOIN user u ON u.id = c.user_id WHERE u.name = '{user}' AND c.mode = 1`),
		},
		{
			name:   "team",
			brief:  `Create the organization "{group}", and in it the team "{team}" with {user} as a member.`,
			values: values{"group": {"growers", "keepers"}, "team": {"weeders", "pickers"}, "user": {"bob", "carol"}},
			policy: []step{
				open("/org/create"), look,
				fill("Organization Name", "{group}"), button("Create Organization"), open("/org/{group}/teams"), link("New Team"), look,
				fill("Team Name", "{team}"), button("Create Team"), look,
				fill("Search users…", "{user}"), button("Add Team Member"), look,
			},
			kept: oneRow(`team t JOIN team_user m ON m.team_id = t.id JOIN user u ON u.id = m.uid JOIN user o ON o.id = t.org_id
				WHERE t.name = '{team}' AND u.name = '{user}' AND o.name = '{group}'`),
		},
		{
			name:   "yaml",
			brief:  "In ada/shop, commit a new file {file} that holds these lines:\n{text}",
			values: values{"file": {"ci.yaml", "release.yaml"}, "text": nestedYAML},
			policy: []step{
				open("/ada/shop"), button("Add File").at(addFile), click("menuitem", "New File").at(addFile + " [href*=_new]"), look,
				fill("Name your file…", "{file}"), typeIn("code editor", "{text}").or(click("", "").at(".monaco-editor .view-lines"), typeIn("", "{text}")),
				button("Commit Changes"), look,
			},
			kept: committed("{file}", "{text}"),
		},
		{
			name:   "upload",
			brief:  `Upload the file {file} to ada/shop, and commit it.`,
			values: anUpload,
			policy: []step{
				open("/ada/shop"), button("Add File").at(addFile), click("menuitem", "Upload File").at(addFile + " [href*=_upload]"), look,
				upload("Drop files or click here to upload.", "{file}"), button("Commit Changes"), look,
			},
			kept: committed("{file}", "{content}"),
		},
		{
			name:   "download",
			brief:  `Download the file {file} of ada/garden.`,
			values: values{"file": {"beds.csv", "prices.csv"}, "content": {gardenFiles["beds.csv"], gardenFiles["prices.csv"]}},
			policy: []step{
				open("/ada/garden"), link("Go to file"), look,
				fill("", "{file}").at("#repo-file-find-input"), link("{file}"), download("Download file", "{file}").at("a[download]"), look,
			},
			kept: downloaded("{file}", "{content}"),
		},
	},
}

// The peers' selectors for Gitea's own kind of list.
const (
	labelList    = "[name=label_ids] ~ .dropdown"
	assigneeList = "[name=assignee_ids] ~ .dropdown"
	addFile      = "button.dropdown.jump"
	newestAccess = ".flex-item:last-child .access-mode"
)

var gardenFiles = map[string]string{"beds.csv": "bed,crop\n1,leeks\n", "prices.csv": "crop,price\nleeks,2\n"}

// committed wants a file in the repository ada/shop.
func committed(name, content string) judge {
	return func(s *server, _ string, v variant) error {
		got, err := s.ask(http.MethodGet, "/api/v1/repos/ada/shop/raw/"+v.expand(name), nil)
		if err == nil && got != v.expand(content) {
			return fmt.Errorf("the file holds %q", got)
		}
		return err
	}
}

// giteaSettings has a cheap hash of passwords, since each request of the set-up has one checked.
const giteaSettings = `WORK_PATH = %s
[server]
PROTOCOL = http+unix
HTTP_ADDR = %s
ROOT_URL = %s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[indexer]
ISSUE_INDEXER_TYPE = db
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
`

func startGitea(s *server) error {
	const program = "gitea/bin/gitea"
	config := filepath.Join(s.folder, "app.ini")
	if err := errors.Join(os.WriteFile(config, fmt.Appendf(nil, giteaSettings, s.folder, s.socket, s.URL), 0o600), s.leaveRoot()); err != nil {
		return err
	}
	for _, command := range []string{"migrate", "admin user create --admin --must-change-password=false --email ada@example.test --username " + appUser + " --password " + appPassword} {
		if _, err := s.run(program, append([]string{"--config", config}, strings.Fields(command)...)...); err != nil {
			return err
		}
	}
	s.database = "data/gitea.db"
	if err := s.serve(program, "--config", config, "web"); err != nil {
		return err
	}
	return seedGitea(s)
}

func seedGitea(s *server) error {
	var failures []error
	send := func(method, path, format string, a ...any) {
		_, err := s.ask(method, "/api/v1/"+path, strings.NewReader(fmt.Sprintf(format, a...)))
		failures = append(failures, err)
	}
	for _, name := range []string{"bob", "carol", "dave"} {
		send(http.MethodPost, "admin/users", `{"username":%[1]q,"email":"%[1]s@example.test","password":%q}`, name, appPassword)
	}
	for _, name := range []string{"shop", "garden"} {
		send(http.MethodPost, "user/repos", `{"name":%q,"auto_init":true,"readme":"Default","default_branch":"main"}`, name)
	}
	send(http.MethodPut, "repos/ada/garden/collaborators/bob", `{"permission":"write"}`)
	for name, content := range gardenFiles {
		send(http.MethodPost, "repos/ada/garden/contents/"+name, `{"content":%q,"message":"Add a table"}`, base64.StdEncoding.EncodeToString([]byte(content)))
	}
	for _, label := range []string{"planting", "repair", "question"} {
		send(http.MethodPost, "repos/ada/garden/labels", `{"name":%q,"color":"#00aa55"}`, label)
	}
	for _, title := range []string{"Order bulbs", "Mend the fence", "Prune the plum", "Drain the pond", "Sow beans", "Paint the shed", "Turn the compost", "Net the berries"} {
		send(http.MethodPost, "repos/ada/garden/issues", `{"title":%q}`, title)
	}
	return errors.Join(failures...)
}
