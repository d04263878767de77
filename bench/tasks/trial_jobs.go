package main

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
)

// A job is what the model is told, and the one row that its app must then have kept.
type job struct{ brief, kept string }

// A trialApp is a real web app with the jobs that a model does in it.
type trialApp struct {
	start                  func(*server) error
	home, signIn, database string
	jobs                   []job
}

var trialApps = map[string]trialApp{
	"gitea":   {seedGitea, "/", "/user/login", "data/gitea.db", giteaJobs},
	"wagtail": {startWagtail, "/admin/", "/admin/login/", "db.sqlite3", wagtailJobs},
}

var giteaJobs = []job{
	{
		`Create a private repository "seeds", described as "Seed stock", initialised with a README, whose default branch is "trunk".`,
		`repository WHERE name = 'seeds' AND is_private AND description = 'Seed stock' AND default_branch = 'trunk' AND NOT is_empty`,
	},
	{
		`In ada/garden, open the issue "Gate squeaks" with the text "It needs oil.", the label "repair", and bob as its assignee.`,
		`issue i JOIN issue_label l ON l.issue_id = i.id JOIN label ON label.id = l.label_id JOIN issue_assignees a ON a.issue_id = i.id JOIN user u ON u.id = a.assignee_id
		WHERE i.name = 'Gate squeaks' AND trim(i.content) = 'It needs oil.' AND label.name = 'repair' AND u.name = 'bob'`,
	},
	{
		`In ada/garden, comment "Fixed today." on the issue about the fence, and close it.`,
		`issue i JOIN comment c ON c.issue_id = i.id WHERE i.name = 'Mend the fence' AND i.is_closed AND trim(c.content) = 'Fixed today.'`,
	},
	{
		`In ada/garden, create the milestone "Spring", due on 15 April 2028.`,
		`milestone WHERE name = 'Spring' AND date(deadline_unix - 43200, 'unixepoch') = '2028-04-15'`,
	},
	{
		`Add carol to ada/garden as a collaborator who can only read.`,
		`collaboration c JOIN user u ON u.id = c.user_id WHERE u.name = 'carol' AND c.mode = 1`,
	},
	{
		`Create the organization "growers", and in it the team "weeders" with bob as a member.`,
		`team t JOIN team_user m ON m.team_id = t.id JOIN user u ON u.id = m.uid JOIN user o ON o.id = t.org_id WHERE t.name = 'weeders' AND u.name = 'bob' AND o.name = 'growers'`,
	},
}

var wagtailJobs = []job{
	{
		`Under the Home page, publish a page titled "Opening hours" whose slug is "hours".`,
		`wagtailcore_page WHERE title = 'Opening hours' AND url_path = '/home/hours/' AND live`,
	},
	{
		`Add the user "dora" (Dora Test, dora@example.com, password "Long-enough-73") to the group Editors.`,
		`auth_user u JOIN auth_user_groups m ON m.user_id = u.id JOIN auth_group g ON g.id = m.group_id WHERE u.username = 'dora' AND u.last_name = 'Test' AND g.name = 'Editors'`,
	},
	{
		`Add a redirect that is not permanent from /old-shop to https://shop.example/.`,
		`wagtailredirects_redirect WHERE old_path = '/old-shop' AND redirect_link = 'https://shop.example/' AND NOT is_permanent`,
	},
	{
		`Add the group "Reviewers", which may access the Wagtail admin and do nothing else.`,
		`auth_group g JOIN auth_group_permissions m ON m.group_id = g.id JOIN auth_permission p ON p.id = m.permission_id WHERE g.name = 'Reviewers' AND p.codename = 'access_admin'
		AND (SELECT count(*) FROM auth_group_permissions WHERE group_id = g.id) = 1`,
	},
}

// seedGitea starts Gitea with what its jobs need.
func seedGitea(s *server) error {
	if err := startGitea(s); err != nil {
		return err
	}
	var failures []error
	send := func(method, path, format string, a ...any) {
		_, err := s.ask(method, "/api/v1/"+path, strings.NewReader(fmt.Sprintf(format, a...)))
		failures = append(failures, err)
	}
	for _, name := range []string{"bob", "carol"} {
		_, err := s.run("gitea/bin/gitea", "--config", filepath.Join(s.folder, "app.ini"), "admin", "user", "create",
			"--username", name, "--email", name+"@example.test", "--password", appPassword)
		failures = append(failures, err)
	}
	send(http.MethodPost, "user/repos", `{"name":"garden","auto_init":true}`)
	send(http.MethodPut, "repos/ada/garden/collaborators/bob", `{"permission":"write"}`)
	for _, label := range []string{"planting", "repair", "question"} {
		send(http.MethodPost, "repos/ada/garden/labels", `{"name":%q,"color":"#00aa55"}`, label)
	}
	for _, title := range []string{"Order bulbs", "Mend the fence", "Prune the plum", "Drain the pond", "Sow beans", "Paint the shed", "Turn the compost", "Net the berries"} {
		send(http.MethodPost, "repos/ada/garden/issues", `{"title":%q}`, title)
	}
	return errors.Join(failures...)
}
