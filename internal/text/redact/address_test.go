package redact

import "testing"

func TestSecretsInAddresses(t *testing.T) {
	const opaque = "Zk3v7Q2m4Xw9Lp1Rt8Ye5Ub"
	for text, want := range map[string]string{
		"https://ada:p@ss@shop.test/a:b@c":                           "https://ada:<password p@ss>@shop.test/a:b@c",
		"https://hunter2@git.test/a":                                 "https://<token hunter2>@git.test/a",
		"https://" + opaque + ":@git.test":                           "https://<token " + opaque + ">:@git.test",
		"https://a.test/?page=2&token=hunter%32&lang=en":             "https://a.test/?page=2&token=<token hunter2>&lang=en",
		"https://a.test/cb#access_token=abc&expires_in=60":           "https://a.test/cb#access_token=<access_token abc>&expires_in=60",
		"https://a.test/#/in?user%5Bpassword%5D=abc":                 "https://a.test/#/in?user%5Bpassword%5D=<user[password] abc>",
		"https://a.test/x;jsessionid=AB12?code=123456":               "https://a.test/x;jsessionid=<jsessionid AB12>?code=<code 123456>",
		"https://a.test/f?X-Amz-Signature=9f&t=" + opaque:            "https://a.test/f?X-Amz-Signature=<X-Amz-Signature 9f>&t=<t " + opaque + ">",
		"https://a.test/file/7#" + opaque:                            "https://a.test/file/7#<token " + opaque + ">",
		"https://a.test/password-reset/7/" + opaque + "/":            "https://a.test/password-reset/7/<token " + opaque + ">/",
		"https://a.test/?next=https://b.test/?apiKey=abc":            "https://a.test/?next=https://b.test/?apiKey=<apiKey abc>",
		"https://a.test/?next=%2Fin%3Ftoken%3Dabc":                   "https://a.test/?next=<next /in?token=abc>",
		"https://a.test/v/ghp_" + opaque:                             "https://a.test/v/<token ghp_" + opaque + ">",
		`to "a.test/?token=abc", or a.test:80/?pwd=x - Chromium`:     `to "a.test/?token=<token abc>", or a.test:80/?pwd=<pwd x> - Chromium`,
		`{"url":"https://a.test/?a=1\u0026pin=12"}`:                  `{"url":"https://a.test/?a=1\u0026pin=<pin 12>"}`,
		"https://a.test/d/" + opaque + "/edit?id=" + opaque:          "",
		"https://a.test/?q=red+shoes&code=US&key=name&author=ada":    "",
		"https://a.test/docs#repeat-a-job-without-a-model":           "",
		"https://a.test/?next=https%3A%2F%2Fb.test%2Fv2%2Fitem1a2b3": "",
		"ssh://git@a.test/r?token={{set:token}}":                     "",
		"Why? Tom & Jerry, issue #12":                                "",
	} {
		if want == "" {
			want = text
		}
		if got := ReplaceInAddresses(text, func(name, value string) string { return "<" + name + " " + value + ">" }); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzAddresses(f *testing.F) {
	f.Add("https://a:b@c/reset/Zk3v7Q2m4Xw9Lp1Rt8Ye5Ub?x=y?token=%41#k")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Addresses(text); got != text && len(findInAddresses(text, 0)) == 0 {
			t.Errorf("%q became %q", text, got)
		}
	})
}
