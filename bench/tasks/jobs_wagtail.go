package main

import (
	"os"
	"path/filepath"
)

var wagtail = realApp{
	name: "wagtail", start: startWagtail, home: "/admin/", content: "main", files: homeFiles,
	signIn: []step{open("/admin/login/"), fill("Username", appUser), fill("Password", appPassword), button("Sign in"), await("Documents")},
	jobs: []job{
		{
			// No job adds a page in the editor, where Wagtail's autosave races with Publish to create it.
			name:   "copy",
			brief:  `Copy the Home page beside itself, with the title "{title}" and the slug "{slug}".`,
			values: values{"title": {"Opening hours", "Where to park"}, "slug": {"times", "cars"}},
			policy: []step{
				open("/admin/pages/3/"), button("Actions"), link("Copy").at("header a[href*='/3/copy/']"), look,
				fill("New title", "{title}"), fill("New slug", "{slug}"), button("Copy this page"), look,
			},
			kept: oneRow(`wagtailcore_page WHERE title = '{title}' AND url_path = '/{slug}/'`),
		},
		{
			name:   "rich-text",
			brief:  `Replace the body of the Home page with the two paragraphs "{first}" and "{second}", and publish it.`,
			values: values{"first": {"The total is 1250", "The rest is 980"}, "second": {"Due on 9 March", "Paid on 2 May"}},
			policy: []step{
				open("/admin/pages/"), link("Home"), look,
				fill("Body", "{first}\n{second}").or(
					click("", "").at(".public-DraftEditor-content"), press("Control+a"), press("Delete"), typeIn("", "{first}"), press("Enter"), typeIn("", "{second}")),
				button("More actions"), button("Publish"), look,
			},
			kept: oneRow(`home_homepage WHERE page_ptr_id = 3 AND body GLOB '<p data-block-key="?????">{first}</p><p data-block-key="?????">{second}</p>'`),
		},
		{
			name:   "user",
			brief:  `Add the user "{user}" ({first} {last}, {email}, password "{password}") to the group Editors.`,
			values: values{"user": {"dora", "emil"}, "first": {"Dorothy", "Emilio"}, "last": {"Test", "Trial"}, "email": {"d@example.com", "e@example.com"}, "password": {"Long-enough-73", "Longer-still-48"}},
			policy: []step{
				open("/admin/"), button("Settings"), link("Users"), link("Add a user"), look,
				fill("Username", "{user}"), fill("Email", "{email}"), fill("First Name", "{first}"), fill("Last Name", "{last}"),
				fill("Password", "{password}"), fill("Password confirmation", "{password}"), click("tab", "Roles").in("Account").at("#tab-label-roles"), look,
				tick("Editors"), button("Create"), look,
			},
			kept: oneRow(`auth_user u JOIN auth_user_groups m ON m.user_id = u.id JOIN auth_group g ON g.id = m.group_id
				WHERE u.username = '{user}' AND u.first_name = '{first}' AND u.last_name = '{last}' AND u.email = '{email}' AND g.name = 'Editors'`),
		},
		{
			name:   "redirect",
			brief:  `Add a redirect that is not permanent from {from} to {to}.`,
			values: values{"from": {"/old-shop", "/old-blog"}, "to": {"https://shop.example/", "https://blog.example/"}},
			policy: []step{
				open("/admin/"), button("Settings"), link("Redirects"), link("Add redirect"), look,
				fill("Redirect from", "{from}"), untick("Permanent").at("#id_is_permanent"), fill("Redirect to any URL", "{to}"), button("Create"), look,
			},
			kept: oneRow(`wagtailredirects_redirect WHERE old_path = '{from}' AND redirect_link = '{to}' AND NOT is_permanent`),
		},
		{
			name:   "group",
			brief:  `Add the group "{name}", which may access the Wagtail admin and do nothing else.`,
			values: values{"name": {"Reviewers", "Auditors"}},
			policy: []step{
				open("/admin/"), button("Settings"), link("Groups"), link("Add a group"), look,
				fill("Name", "{name}"), tick("Can access Wagtail admin"), button("Create"), look,
			},
			kept: oneRow(`auth_group g JOIN auth_group_permissions m ON m.group_id = g.id JOIN auth_permission p ON p.id = m.permission_id
				WHERE g.name = '{name}' AND p.codename = 'access_admin' AND (SELECT count(*) FROM auth_group_permissions WHERE group_id = g.id) = 1`),
		},
		{
			name:   "document",
			brief:  `Upload the file {file} as a document, and give it the title "{title}".`,
			values: values{"file": anUpload["file"], "title": {"Tea list", "Sowing dates"}},
			policy: []step{
				open("/admin/"), link("Documents"), link("Add a document"), look,
				upload("", "{file}").as("file").at(":has(> #fileupload)"), look,
				fill("Title", "{title}"), button("Update"), look,
			},
			kept: oneRow(`wagtaildocs_document WHERE title = '{title}' AND file = 'documents/{file}'`),
		},
	},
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
	s.database = "db.sqlite3"
	return s.serve("python/bin/python", "-c", serveDjango, s.socket)
}
