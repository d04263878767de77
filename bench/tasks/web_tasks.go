package main

import "path/filepath"

var webTasks = []webTask{
	{name: "login", want: "user=ada&password=s3cr3t é世", play: func(v *visitor) {
		v.submit("Sign in", field{v.find(entries, "User name"), "ada"}, field{v.find(entries, "Password"), "s3cr3t é世"})
	}},
	{name: "signup", short: true, want: "name=Ada Lovelace&email=ada@example.com&age=36&country=Portugal&plan=team&terms=on&about=One\nTwo", play: func(v *visitor) {
		v.submit("Create account",
			field{v.find(entries, "Full name"), "Ada Lovelace"}, field{v.find(entries, "Email"), "ada@example.com"},
			field{v.find(entries, "Age"), "36"}, field{v.find(selects, "Country"), "Portugal"}, field{v.find(ticks, "Team"), "true"},
			field{v.find(ticks, "terms"), "true"}, field{v.find(ticks, "newsletter"), "false"}, field{v.find(entries, "About"), "One\nTwo"})
	}},
	{name: "unlabelled", want: "code=KX-4471", play: func(v *visitor) {
		v.submit("Submit", field{v.after("Code", entries, ""), v.wordAfter("Enter the code")})
	}},
	{name: "text-link", want: "refunds", play: func(v *visitor) {
		v.click(v.find(links, v.wordAfter("Open the link")), false)
	}},
	{name: "plain-spans", want: "harbour", play: func(v *visitor) {
		v.click(v.after("The ferry", anything, "harbour"), false)
	}},
	{name: "select", want: "size=l&colour=teal", play: func(v *visitor) {
		v.choose(v.find(selects, "Size"), []string{"Large"})
		v.choose(v.find(selects, "Colour"), []string{"Teal"})
		v.submit("Order")
	}},
	{name: "multi-select", want: "top=Basil&top=Olives&top=Rocket", play: func(v *visitor) {
		v.choose(v.find(selects, "Toppings"), []string{"Basil", "Olives", "Rocket"})
		v.submit("Save")
	}},
	{name: "dates", want: "day=2027-03-09&time=14:30", play: func(v *visitor) {
		v.submit("Book", field{v.find(entries, "Day"), "2027-03-09"}, field{v.find(entries, "Time"), "14:30"})
	}},
	{name: "slider", want: "volume=73", play: func(v *visitor) {
		v.submit("Apply", field{v.find(sliders, "Volume"), v.wordAfter("Set the volume to")})
	}},
	{name: "hover-menu", want: "CSV", play: func(v *visitor) {
		v.page = v.hover(v.find(anything, "Reports"))
		v.page = v.hover(v.find(anything, "Export"))
		v.click(v.find(links, "CSV"), false)
	}},
	{name: "long-list", want: "Parcel 287", play: func(v *visitor) {
		v.click(v.reach(buttons, "Parcel 287"), false)
	}},
	{name: "table", want: "INV-1017", play: func(v *visitor) {
		v.click(v.after("Okafor", buttons, "Remind"), false)
	}},
	{name: "tabs", want: "digest=on", play: func(v *visitor) {
		v.page = v.click(v.find(anything, "Notifications"), true)
		v.submit("Save", field{v.find(ticks, "Weekly digest"), "true"})
	}},
	{name: "modal", want: "count=312", play: func(v *visitor) {
		v.page = v.click(v.find(buttons, "Clear"), true)
		v.submit("Delete them", field{v.find(entries, "Number"), v.wordAfter("Delete all")})
	}},
	{name: "confirm", want: "true", play: func(v *visitor) {
		v.click(v.find(buttons, "Archive"), true)
		v.answer("")
	}},
	{name: "prompt", want: "Budget 2027", play: func(v *visitor) {
		v.click(v.find(buttons, "Rename"), true)
		v.answer("Budget 2027")
	}},
	{name: "upload", files: map[string]string{"notes.txt": "Buy milk"}, want: "notes.txt: Buy milk", play: func(v *visitor) {
		v.upload(v.find(uploads, "Attachment"), filepath.Join(v.home, "notes.txt"))
		v.submit("Send")
	}},
	{name: "drag-card", want: "Write tests: Done", play: func(v *visitor) {
		v.drag(v.find(anything, "Write tests"), v.find(anything, "Done"))
	}},
	{name: "drag-sort", want: "Pears,Plums,Apples,Figs", play: func(v *visitor) {
		v.drag(v.find(anything, "Apples"), v.find(anything, "Plums"))
	}},
	{name: "frames", short: true, want: "reference=R-5520", play: func(v *visitor) {
		v.submit("Pay", field{v.find(entries, "Reference"), v.wordAfter("Your reference is")})
	}},
	{name: "shadow", want: "Lisbon", play: func(v *visitor) {
		v.submit("Look up", field{v.find(entries, "City"), "Lisbon"})
	}},
	{name: "big-page", want: "Order lot 388", play: func(v *visitor) {
		v.click(v.reach(buttons, "Order lot 388"), false)
	}},
	{name: "autocomplete", want: "city=Porto Alegre", play: func(v *visitor) {
		v.page = v.fill([]field{{v.find(entries, "City"), "Por"}}, true)
		v.click(v.find(anything, "Porto Alegre"), false)
		v.submit("Go")
	}},
	{name: "slow", want: "total=8841", play: func(v *visitor) {
		v.click(v.find(buttons, "Calculate"), false)
		v.page = v.waitFor("The total is")
		v.submit("Confirm", field{v.find(entries, "Total"), v.wordAfter("The total is")})
	}},
	{name: "search", want: "Walnut desk", play: func(v *visitor) {
		v.fill([]field{{v.find(entries, "Search"), "desk"}}, false)
		v.page = v.press("Enter", true)
		v.click(v.after("Walnut desk", buttons, "Add"), false)
	}},
	{name: "new-tab", want: "accepted", play: func(v *visitor) {
		v.page = v.newestTab(v.click(v.find(links, "terms"), true))
		v.submit("Accept")
	}},
	{name: "banner", want: "subscribed", play: func(v *visitor) {
		v.page = v.click(v.find(buttons, "Reject all"), true)
		v.submit("Subscribe")
	}},
	{name: "edit-in-place", want: "Pay the rent", play: func(v *visitor) {
		v.page = v.doubleClick(v.find(anything, "Pay rent"), true)
		v.fill([]field{{v.find(entries, "Task"), "Pay the rent"}}, false)
		v.press("Enter", false)
	}},
}
