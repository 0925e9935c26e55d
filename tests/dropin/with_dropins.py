"""A pytest plugin, under which another library's own tests meet the stand-ins."""

import wv_cli.dropin

wv_cli.dropin.install()
