version: 1
tools: {install: false, warm_up: false}
languages: {go: {lint: false, race: false, vulncheck: false}}
