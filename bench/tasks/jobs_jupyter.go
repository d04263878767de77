package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// limits is a file of which JupyterLab's editor draws only a part.
var limits = func() string {
	var b strings.Builder
	for i := range 151 {
		fmt.Fprintf(&b, "if x%d:\n    limit = %d\n", i, 1000+2*i)
	}
	return b.String()
}()

func lowered(text, old, to string) string { return strings.Replace(text, "= "+old, "= "+to, 1) }

const codeMirror = ".jp-FileEditor .cm-content"

var jupyter = realApp{
	name: "jupyter", start: startJupyter, home: "/lab", files: homeFiles,
	signIn: []step{open("/lab?reset"), await("limits.py")},
	jobs: []job{
		{
			name:   "long-file",
			brief:  `In limits.py, change the limit {old} to {new}, and save the file.`,
			values: values{"old": {"1250", "1280"}, "new": {"7", "9"}, "text": {lowered(limits, "1250", "7"), lowered(limits, "1280", "9")}},
			policy: []step{
				open("/lab/tree/limits.py?reset"), await("limit = 1000"), look,
				// A peer reads only the lines that are drawn, so it uses the editor's search.
				read("", "code editor", func(text string, v variant) { v["text"] = lowered(text, v["old"], v["new"]) }).or(),
				fill("code editor", "{text}").or(
					click("", "").at(codeMirror+" .cm-line:first-child"), press("Control+f"), await("-/-"),
					fill("Find", "{old}").at("[placeholder=Find]"), button("Show Replace"), fill("Replace", "{new}").at("[placeholder=Replace]"), button("Replace All")),
				press("Control+s"), look,
			},
			kept: saved("limits.py", "{text}"),
		},
		{
			name:   "yaml",
			brief:  "Make a text file {file} that holds these lines:\n{text}",
			values: values{"file": {"ci.yaml", "release.yaml"}, "text": nestedYAML},
			policy: []step{
				open("/lab?reset"), await("Text File"), button("Text File"), look,
				typeIn("code editor", "{text}").or(fill("", "{text}").at(codeMirror)), press("Control+s"), look,
				fill("File name", "{file}"), button("Rename and Save"), look,
			},
			kept: saved("{file}", "{text}"),
		},
		{
			name:   "upload",
			brief:  `Upload the file {file} into the folder inbox.`,
			values: anUpload,
			policy: []step{open("/lab/tree/inbox?reset"), await("Text File"), look, upload("Upload Files", "{file}").as("button"), look},
			kept:   saved("inbox/{file}", "{content}"),
		},
	},
}

func startJupyter(s *server) error {
	err := errors.Join(os.Mkdir(filepath.Join(s.folder, "inbox"), 0o700), writeFiles(s.folder, map[string]string{
		"limits.py": limits,
		".jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings": `{"fetchNews": "false", "checkForUpdates": false}`,
	}), s.leaveRoot())
	if err != nil {
		return err
	}
	return s.serve("python/bin/jupyter-lab", "--no-browser", "--sock="+s.socket, "--IdentityProvider.token=", "--LabApp.news_url=",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly")
}
