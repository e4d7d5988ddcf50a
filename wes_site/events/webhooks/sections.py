from wes_site.core.sections import Section

SECTIONS: dict[str, Section] = {}
