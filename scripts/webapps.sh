#!/usr/bin/env bash
# Installs the real editors, widgets and web apps that `make webapps` works.
set -euo pipefail
cd "$(dirname "$0")/.."

dir=$(realpath -m "${DESKHAND_TOOLS:-.tools}/webapps")
widgets=(
	ace-builds@1.43.3 ag-grid-community@36.3.0 antd@5.29.3 codemirror@6.0.2 @codemirror/lang-python@6.2.1 dayjs@1.11.18
	draft-js@0.11.7 immutable@3.7.6 monaco-editor@0.52.2 quill@2.0.3 react@18.3.1 react-dom@18.3.1
)
apps=(jupyterlab==4.7.0 wagtail==8.1.1)
gitea=1.25.5
peer=agent-browser@0.41.2

wanted="${widgets[*]} ${apps[*]} $gitea $peer"
if [[ $(cat "$dir/installed" 2>/dev/null) == "$wanted" ]]; then
	exit
fi
echo "Will install into $dir: $wanted"
mkdir -p "$dir"
npm install --prefix "$dir" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "${widgets[@]}" "$peer"
chmod +x "$dir"/node_modules/agent-browser/bin/agent-browser-linux-x64
python3 -m venv "$dir/python"
"$dir/python/bin/pip" install --quiet "${apps[@]}"
micromamba create -q -y -p "$dir/gitea" -c conda-forge "gitea=$gitea"

# A Wagtail site whose home page has rich text. Each task works on a copy.
rm -rf "$dir/site" && mkdir "$dir/site" && cd "$dir/site"
"$dir/python/bin/wagtail" start cms .
cat >home/models.py <<'PY'
from wagtail.fields import RichTextField
from wagtail.models import Page


class HomePage(Page):
    body = RichTextField(default="<p>Old first line</p><p>Old second line</p>")
    content_panels = Page.content_panels + ["body"]
PY
printf '%s\n' 'WAGTAIL_ENABLE_UPDATE_CHECK = False' 'WAGTAIL_GRAVATAR_PROVIDER_URL = None' >cms/settings/local.py
"$dir/python/bin/python" manage.py makemigrations --verbosity 0
"$dir/python/bin/python" manage.py migrate --verbosity 0
DJANGO_SUPERUSER_PASSWORD=sesame-7f3a "$dir/python/bin/python" manage.py createsuperuser --noinput --username ada --email ada@example.test
echo "$wanted" >"$dir/installed"
