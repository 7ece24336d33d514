"""Write each name by which an option of the installed Airflow can be read, with its current one, to a file."""

import json
import sys
import warnings
from pathlib import Path

from airflow.configuration import conf
from airflow.providers_manager import ProvidersManager

warnings.simplefilter("ignore")
ProvidersManager().initialize_providers_configuration()
current = [(section, key) for section, about in conf.configuration_description.items() for key in about["options"]]
names = {f"{section}.{key}": f"{section}.{key}" for section, key in current}
for (section, key), (old_section, old_key, _) in conf.deprecated_options.items():
    names.setdefault(f"{old_section}.{old_key}", f"{section}.{key}")
for new_section, (old_section, _) in conf.deprecated_sections.items():
    for section, key in current:
        if section == new_section and conf.has_option(old_section, key):
            names[f"{old_section}.{key}"] = f"{section}.{key}"
Path(sys.argv[1]).write_text(json.dumps(names))
