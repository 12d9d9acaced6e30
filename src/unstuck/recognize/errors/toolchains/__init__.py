"""What the general rules can't know: one module for each toolchain."""

from unstuck.recognize.errors.toolchains import (
    dotnet,
    go,
    javascript,
    jvm,
    native,
    php,
    powershell,
    python,
    ruby,
    rust,
    system,
)

TOOLCHAINS = (
    powershell.POWERSHELL,
    python.PYTHON,
    javascript.JAVASCRIPT,
    javascript.TYPESCRIPT,
    go.GO,
    rust.RUST,
    native.C,
    native.CPP,
    jvm.JAVA,
    jvm.KOTLIN,
    dotnet.DOTNET,
    ruby.RUBY,
    php.PHP,
    system.PERL,
    system.GIT,
    system.SQL,
    system.TERRAFORM,
    system.SHELL,
)
