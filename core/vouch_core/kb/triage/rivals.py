"""Well-known tools and formats, of which a project mostly picks one for each job."""

TOOLS = """\
npm pnpm yarn bun deno
pip uv poetry pdm pipenv conda hatch
jest vitest mocha jasmine pytest unittest rspec minitest phpunit pest
junit testng xunit nunit mstest testify ginkgo nextest
playwright cypress selenium puppeteer
eslint biome oxlint tslint ruff flake8 pylint rubocop clippy
golangci-lint staticcheck swiftlint ktlint detekt checkstyle
prettier dprint oxfmt yapf autopep8 isort gofmt gofumpt goimports
rustfmt clang-format swiftformat spotless shfmt
mypy pyright pyre phpstan psalm sorbet
webpack vite rollup esbuild tsup parcel rspack turbopack swc babel
cmake meson bazel gradle maven sbt
husky lefthook lint-staged overcommit
codespell cspell misspell aspell
gitmoji commitizen
towncrier scriv changesets git-cliff semantic-release release-please
dependabot renovate
asdf mise nvm fnm volta rbenv rvm pyenv
postgres mysql mariadb sqlite mongodb redis memcached dynamodb
prisma drizzle typeorm sequelize sqlalchemy gorm diesel sqlx
tokio async-std smol
axum actix rocket fastify koa hono django flask fastapi gin
react vue svelte angular preact
clap argh structopt cobra urfave argparse typer
docker podman
gunicorn uvicorn
yargs commander oclif
jsdom happy-dom
zerolog logrus slog
egui iced tview bubbletea ratatui urwid
minikube k3s k3d
mockgen gomock mockery
nginx traefik caddy
chromium firefox safari webkit
bash zsh powershell
bcrypt argon2 scrypt
sphinx mkdocs docusaurus hugo jekyll mdbook
codecov coveralls istanbul
zod yup joi valibot pydantic
"""
# A source often shows these only by a file's ending.
FORMATS = """\
json yaml toml xml csv ini
mit apache gpl bsd mpl
python ruby rust java kotlin swift typescript javascript php
"""
