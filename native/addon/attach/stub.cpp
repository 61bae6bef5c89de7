#include "addon/attach/stub.h"

// The XSAVE mask 0xE7 is x87, SSE, AVX and AVX-512: all that the C library and the agent can touch.
asm(R"(
  .pushsection .rodata
  .intel_syntax noprefix
symscopeStubStart:
  pushfq
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, rbp, r12, r13
  push \register
  .endr
  cld
  mov rbp, rsp
  lea rbx, [rsp + 14 * 8]
  sub rsp, 4096
  and rsp, -64
  lea rdi, [rsp + 512]
  xor eax, eax
  mov ecx, 8
  rep stosq
  mov eax, 0xE7
  xor edx, edx
  xsave64 [rsp]
  fninit

  call [rbx + 8]
  mov r12, rax
  mov r13d, [r12]
  lea rdi, [rbx + 200]
  mov esi, 2
  call [rbx + 16]
  test rax, rax
  jz .LsymscopeStubFailed
  mov rdi, rax
  lea rsi, [rbx + 56]
  call [rbx + 24]
  test rax, rax
  jz .LsymscopeStubFailed
  lea rdi, [rbx + 88]
  call rax
  jmp .LsymscopeStubReturn
.LsymscopeStubFailed:
  call [rbx + 32]
  mov [rbx + 48], rax
  mov qword ptr [rbx + 40], 0x5C09EFA1

.LsymscopeStubReturn:
  mov [r12], r13d
  mov eax, 0xE7
  xor edx, edx
  xrstor64 [rsp]
  mov rsp, rbp
  .irp register, r13, r12, rbp, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
  pop \register
  .endr
  popfq
  ret 4296 - 8 + 128
symscopeStubEnd:
  .att_syntax
  .popsection
)");

extern "C" __attribute__((visibility("hidden"))) const std::byte symscopeStubStart[];
extern "C" __attribute__((visibility("hidden"))) const std::byte symscopeStubEnd[];

namespace symscope::attach {

std::span<const std::byte> stubCode() { return {symscopeStubStart, symscopeStubEnd}; }

} // namespace symscope::attach
