package main

var appTasks = []appTask{
	{
		name:  "zenity-form",
		short: true,
		files: map[string]string{"ask.sh": "zenity --forms --add-entry Name >~/answer\n"},
		play: func(p *model) {
			p.do("launch_app", args{"app": "sh", "arguments": []string{p.home + "/ask.sh"}})
			p.do("capture", args{"app": "zenity", "mode": "ax"})
			p.do("type", args{"element": p.element("text", ""), "text": "Ada"})
			p.do("click", args{"element": p.element("", "OK")})
		},
		judge: fileHolds("answer", "Ada\n"),
	},
}
