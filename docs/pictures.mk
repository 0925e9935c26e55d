# The tutorial's pictures, drawn by the commands on its page. The Makefile includes this file.

TUTORIAL = build/tutorial
PICTURES_INSTALLED = $(INSTALLED:%=%-pictures)
# The page changes folder, so a relative path to the command must start from here.
FROM_HERE = $(if $(findstring /,$(filter-out /%,$(firstword $(WV)))),"$$here"/)

.PHONY: pictures

$(VENV)/installed-pictures: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[plot,lemma]'
	@touch $@

$(TUTORIAL).sh: docs/tutorial.md
	@mkdir -p $(@D)
	awk '/^```/ {inside = ($$0 == "```sh"); next} inside' $< > $@

$(TUTORIAL).out: $(TUTORIAL).sh $(wildcard corpora/*.txt corpora/words/*) | $(PICTURES_INSTALLED)
	set -e; here=$$PWD; wv() { command $(FROM_HERE)$(WV) "$$@" --quiet; }; . ./$< < /dev/null > $@

pictures: $(TUTORIAL).out ## run the tutorial and put its pictures in docs/images
	@mkdir -p docs/images
	cp $(TUTORIAL)/*.png docs/images
