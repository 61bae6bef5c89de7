<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-symscope-capture">
    <comment>Symscope capture</comment>
    <icon name="symscope"/>
    <glob pattern="*.symcap"/>
    <magic priority="60">
      <match type="string" offset="0" value="\x89SYMCAP\n"/>
    </magic>
  </mime-type>
</mime-info>
