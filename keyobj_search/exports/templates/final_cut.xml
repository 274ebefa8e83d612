{% macro rate(timebase) %}
<rate><timebase>{{ timebase.base }}</timebase><ntsc>{{ "TRUE" if timebase.ntsc else "FALSE" }}</ntsc></rate>
{%- endmacro %}
{% macro timecode(timebase, frame, reel="") %}
<timecode>{{ rate(timebase) }}<string>{{ timebase.label(frame) }}</string><frame>{{ frame }}</frame>
  {#- #}<displayformat>{{ "DF" if timebase.drop else "NDF" }}</displayformat>
  {%- if reel %}<reel><name>{{ reel }}</name></reel>{% endif %}</timecode>
{%- endmacro %}
{% macro picture(timebase, size_wh) %}
<samplecharacteristics>{{ rate(timebase) }}<width>{{ size_wh[0] }}</width><height>{{ size_wh[1] }}</height>
  {#- #}<pixelaspectratio>square</pixelaspectratio></samplecharacteristics>
{%- endmacro %}
{# Channel 0 is the picture. #}
{% macro clipitem(event, start, stop, channel) %}
{% set reel = event.reel %}
<clipitem id="clip-{{ event.number }}-{{ channel }}">
  <name>{{ reel.path.name }}</name>
  <enabled>TRUE</enabled>
  <duration>{{ reel.frames }}</duration>
  {{ rate(reel.timebase) }}
  <start>{{ start }}</start><end>{{ stop }}</end><in>{{ event.first }}</in><out>{{ event.stop }}</out>
  {% if channel == 0 and files[reel.path] == event.number %}
  <file id="file-{{ event.number }}">
    <name>{{ reel.path.name }}</name>
    <pathurl>{{ reel.path.as_uri().replace("file:///", "file://localhost/", 1) }}</pathurl>
    {{ rate(reel.timebase) }}
    <duration>{{ reel.frames }}</duration>
    {{ timecode(reel.timebase, reel.start, reel.name) }}
    <media>
      <video>{{ picture(reel.timebase, reel.info.size_wh) }}</video>
      {% if reel.info.audio_channels %}
      <audio><channelcount>{{ reel.info.audio_channels }}</channelcount></audio>
      {% endif %}
    </media>
  </file>
  {% else %}
  <file id="file-{{ files[reel.path] }}"/>
  {% endif %}
  {% if channel %}
  <sourcetrack><mediatype>audio</mediatype><trackindex>{{ channel }}</trackindex></sourcetrack>
  {% endif %}
  {% for linked in range(reel.info.audio_channels + 1) if reel.info.audio_channels %}
  <link><linkclipref>clip-{{ event.number }}-{{ linked }}</linkclipref></link>
  {% endfor %}
</clipitem>
{%- endmacro %}
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE xmeml>
<xmeml version="4">
  <sequence id="sequence-1">
    <name>{{ edit.title }}</name>
    <duration>{{ edit.placed[-1][2] if edit.placed else 0 }}</duration>
    {{ rate(edit.timebase) }}
    {{ timecode(edit.timebase, edit.start) }}
    <media>
      <video>
        <format>{{ picture(edit.timebase, edit.size_wh) }}</format>
        <track>
          {% for event, start, stop in edit.placed %}
          {{ clipitem(event, start, stop, 0) | indent(10) }}
          {% endfor %}
        </track>
      </video>
      <audio>
        {% for channel in range(1, channels + 1) %}
        <track>
          {% for event, start, stop in edit.placed if event.reel.info.audio_channels >= channel %}
          {{ clipitem(event, start, stop, channel) | indent(10) }}
          {% endfor %}
        </track>
        {% endfor %}
      </audio>
    </media>
  </sequence>
</xmeml>
