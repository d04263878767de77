package keyboard

// keysymNames are X11's and the web's names for keys, in lower case and without
// underscores. A key of the number pad stands for its twin on the main keyboard,
// which does the same whatever the state of Num Lock.
var keysymNames = map[string]string{
	"prior": "pageup", "next": "pagedown", "print": "printscreen", "prtsc": "printscreen", "linefeed": "return",
	"contextmenu": "menu", "apps": "menu", "pause": "pause", "break": "pause", "scrolllock": "scrolllock",

	"exclam": "!", "quotedbl": `"`, "numbersign": "#", "dollar": "$", "percent": "%", "ampersand": "&", "apostrophe": "'",
	"parenleft": "(", "parenright": ")", "asterisk": "*", "colon": ":", "less": "<", "greater": ">", "question": "?", "at": "@",
	"asciicircum": "^", "underscore": "_", "braceleft": "{", "bar": "|", "braceright": "}", "asciitilde": "~", "backquote": "`",
	"multiply": "*", "add": "+", "subtract": "-", "decimal": ".", "divide": "/", "separator": ",",

	"kp0": "0", "kp1": "1", "kp2": "2", "kp3": "3", "kp4": "4", "kp5": "5", "kp6": "6", "kp7": "7", "kp8": "8", "kp9": "9",
	"kpadd": "+", "kpsubtract": "-", "kpmultiply": "*", "kpdivide": "/", "kpdecimal": ".", "kpseparator": ",", "kpequal": "=",
	"kpenter": "return", "kptab": "tab", "kpspace": "space", "kpinsert": "insert", "kpdelete": "delete", "kphome": "home", "kpend": "end",
	"kpup": "up", "kpdown": "down", "kpleft": "left", "kpright": "right",
	"kppageup": "pageup", "kpprior": "pageup", "kppagedown": "pagedown", "kpnext": "pagedown",
}
