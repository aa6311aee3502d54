<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:numbering xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
  <w:abstractNum w:abstractNumId="0">
    {% for indent in indents %}<w:lvl w:ilvl="{{ forloop.counter0 }}"><w:start w:val="1"/><w:numFmt w:val="bullet"/><w:lvlText w:val="{% cycle '•' '◦' '▪' %}"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{{ indent }}" w:hanging="{{ indents.0 }}"/></w:pPr></w:lvl>{% endfor %}
  </w:abstractNum>
  <w:abstractNum w:abstractNumId="1">
    {% for indent in indents %}<w:lvl w:ilvl="{{ forloop.counter0 }}"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%{{ forloop.counter }}."/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{{ indent }}" w:hanging="{{ indents.0 }}"/></w:pPr></w:lvl>{% endfor %}
  </w:abstractNum>
  {% for list in lists %}
  <w:num w:numId="{{ forloop.counter }}">
    {% if list.start is None %}<w:abstractNumId w:val="0"/>
    {% else %}<w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="{{ list.level }}"><w:startOverride w:val="{{ list.start }}"/></w:lvlOverride>{% endif %}
  </w:num>
  {% endfor %}
</w:numbering>
