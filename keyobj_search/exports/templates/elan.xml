<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="keyobj" DATE="{{ now }}" FORMAT="3.0" VERSION="3.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
  <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
    {% for path, kind in media.items() %}
    <MEDIA_DESCRIPTOR MEDIA_URL="{{ path.as_uri() }}" MIME_TYPE="{{ kind }}"/>
    {% endfor %}
    <PROPERTY NAME="lastUsedAnnotationId">{{ marks | length }}</PROPERTY>
  </HEADER>
  <TIME_ORDER>
    {% for start, end, _ in marks %}
    <TIME_SLOT TIME_SLOT_ID="ts{{ 2 * loop.index0 + 1 }}" TIME_VALUE="{{ start }}"/>
    <TIME_SLOT TIME_SLOT_ID="ts{{ 2 * loop.index0 + 2 }}" TIME_VALUE="{{ end }}"/>
    {% endfor %}
  </TIME_ORDER>
  {% for tier in tiers %}
  <TIER LINGUISTIC_TYPE_REF="sighting" TIER_ID="{{ edit.title }}{{ "" if loop.first else " %d" % loop.index }}">
    {% for n in tier %}
    <ANNOTATION>
      <ALIGNABLE_ANNOTATION ANNOTATION_ID="a{{ n + 1 }}" TIME_SLOT_REF1="ts{{ 2 * n + 1 }}" TIME_SLOT_REF2="ts{{ 2 * n + 2 }}">
        <ANNOTATION_VALUE>{{ marks[n][2] }}</ANNOTATION_VALUE>
      </ALIGNABLE_ANNOTATION>
    </ANNOTATION>
    {% endfor %}
  </TIER>
  {% endfor %}
  <LINGUISTIC_TYPE GRAPHIC_REFERENCES="false" LINGUISTIC_TYPE_ID="sighting" TIME_ALIGNABLE="true"/>
</ANNOTATION_DOCUMENT>
