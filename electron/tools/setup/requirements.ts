/** What each task needs from the system, how to tell whether it is there, and its Debian package. */
import { findProgram } from '../../core/platform/programs.ts';
import { outputOf } from '../run.ts';

export type Purpose = 'build' | 'window' | 'lint' | 'test' | 'tunnelTest' | 'bundle' | 'dist' | 'packageTest';

export interface Requirement {
  debianPackage: string;
  isPresent: () => boolean;
}

let libraryList: string | undefined;

function program(name: string, debianPackage: string = name): Requirement {
  return { debianPackage, isPresent: () => findProgram(name) !== undefined };
}

function anyProgram(names: string[], debianPackage: string): Requirement {
  return { debianPackage, isPresent: () => names.some((name) => findProgram(name)) };
}

function header(name: string, debianPackage: string): Requirement {
  const input = `#if !__has_include(<${name}>)\n#error\n#endif\n`;
  return { debianPackage, isPresent: () => outputOf('c++', ['-xc++', '-E', '-'], { input }) !== undefined };
}

function library(name: string, debianPackage: string): Requirement {
  const isPresent = (): boolean => {
    // Only a hit is remembered, so that a library installed meanwhile is seen.
    if (!libraryList?.includes(name)) libraryList = outputOf('/sbin/ldconfig', ['-p']) ?? '';
    return libraryList.includes(name);
  };
  return { debianPackage, isPresent };
}

function hasNumPy(): boolean {
  const probe = 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("numpy"))';
  return ['python3', '/usr/bin/python3'].some((python) => outputOf(python, ['-c', probe]) !== undefined);
}

export const REQUIREMENTS: Record<Purpose, Requirement[]> = {
  build: [
    program('c++', 'g++'),
    program('cmake'),
    program('ninja', 'ninja-build'),
    program('pkg-config'),
    header('elfutils/libdw.h', 'libdw-dev'),
    header('libelf.h', 'libelf-dev'),
    header('zstd.h', 'libzstd-dev'),
    header('lz4.h', 'liblz4-dev'),
    header('zlib.h', 'zlib1g-dev'),
  ],
  window: [
    library('libgtk-3.so.0', 'libgtk-3-0'),
    library('libnss3.so', 'libnss3'),
    library('libasound.so.2', 'libasound2'),
    library('libgbm.so.1', 'libgbm1'),
    library('libXss.so.1', 'libxss1'),
    library('libXtst.so.6', 'libxtst6'),
    library('libnotify.so.4', 'libnotify4'),
    library('libsecret-1.so.0', 'libsecret-1-0'),
    library('libatspi.so.0', 'libatspi2.0-0'),
    { debianPackage: 'fonts-dejavu-core', isPresent: () => outputOf('fc-list', []) !== '' },
  ],
  lint: [program('clang-format'), program('clang-tidy'), header('doctest/doctest.h', 'doctest-dev')],
  test: [
    program('xvfb-run', 'xvfb'),
    program('xauth'),
    { debianPackage: 'python3-numpy', isPresent: hasNumPy },
    anyProgram(['chromium', 'chromium-browser', 'google-chrome'], 'chromium'),
  ],
  tunnelTest: [program('/usr/sbin/sshd', 'openssh-server'), program('ssh', 'openssh-client')],
  bundle: [program('xz', 'xz-utils'), program('tar'), program('strip', 'binutils')],
  dist: [anyProgram(['7zz', '7z'], '7zip'), program('dpkg-deb', 'dpkg')],
  packageTest: [
    program('git'),
    program('ps', 'procps'),
    program('xwininfo', 'x11-utils'),
    program('gio', 'libglib2.0-bin'),
    program('update-mime-database', 'shared-mime-info'),
    program('update-desktop-database', 'desktop-file-utils'),
  ],
};
