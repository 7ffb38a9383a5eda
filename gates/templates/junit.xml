<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="diffmut" tests="{{ cases.len() }}" failures="{{ self.count("failure") }}" errors="{{ self.count("error") }}" skipped="{{ self.count("skipped") }}" time="{{ seconds }}">
    {%- for case in cases %}
    <testcase classname="{{ case.class }}" name="{{ case.name }}"{% if let Some(file) = case.file %} file="{{ file }}"{% endif %}>
      {%- if !case.element.is_empty() %}
      <{{ case.element }} message="{{ case.message }}">{{ case.text }}</{{ case.element }}>
      {%- endif %}
    </testcase>
    {%- endfor %}
  </testsuite>
</testsuites>
