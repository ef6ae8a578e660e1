# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Shapes of OpenCL C source. Each gives a program whose length is proportional to its size."""

from collections.abc import Callable

Shape = Callable[[int], str]

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"

# clang refuses brackets that nest over 2048 deep.
NESTING_MAX = 2000


def repeat(line: str, count: int) -> str:
    """In the line, # is its number, and ^ before # makes that the next one."""
    return "".join(line.replace("^#", str(i + 1)).replace("#", str(i)) + "\n" for i in range(count))


def kernel(body: str, name: str = "k") -> str:
    return (f"kernel void {name}(global uint *p, global uint *q, global float *f, uint u) {{\n"
            "local uint s[256]; int g = get_global_id(0), l = get_local_id(0);\n"
            f"uint a = p[g], b = q[g]; float x = f[g];\n{body}\np[g] = a + b; f[g] = x; }}\n")


def series(line: str, before: str = "", after: str = "") -> Shape:
    return lambda size: kernel(before + repeat(line, size) + after)


def with_functions(function: str, line: str) -> Shape:
    return lambda size: repeat(function, size) + kernel(repeat(line, size))


def nest(opening: str, depth: int | None = None) -> Shape:
    """With a depth, it is a series of nests that are so deep."""
    def one(levels: int) -> str:
        return repeat(opening, levels) + "}" * levels

    def deepest(size: int) -> str:
        return one(NESTING_MAX) * (size // NESTING_MAX) + one(size % NESTING_MAX)
    return lambda size: kernel(deepest(size) if depth is None else one(depth) * size)


def call_chain(size: int) -> str:
    return ("uint h0(uint a, global uint *q) { return a; }\n"
            + repeat("uint h^#(uint a, global uint *q) { return h#(a * a + q[#], q) ^ a; }", size)
            + kernel(f"a = h{size}(a, q);"))


def long_callee(size: int) -> str:
    return (f"__attribute__((noinline)) uint h(uint a) {{ {repeat('a = a * a + #;', size)} return a; }}"
            + kernel(repeat("a = h(a + #);", size)))


def state_machine(size: int) -> str:
    return kernel("".join(f"s{i}: a = a * a + {i}; if (a & 16 && b--) goto s{(i * 7 + 3) % size};\n"
                          for i in range(size)))


def live_values(between: str) -> Shape:
    return lambda size: kernel(repeat("uint v# = q[g + # * u];", size) + "p[g + u] = a;"
                               + repeat(between, size))


def table(size: int) -> str:
    return (f"constant uint t[] = {{ {repeat('#u * 2654435761u,', size)} }};"
            + kernel(f"a = t[a % {size}];"))


def private_table(size: int) -> str:
    return kernel(f"uint t[] = {{ {repeat('a * # + b,', size)} }}; a = t[b % {size}];")


def kernels(body: str) -> Shape:
    return lambda size: repeat(kernel(body, "k#"), size)


SHAPES: dict[str, Shape] = {
    "integer arithmetic": series("a = a * b + #; b ^= a >> 3;"),
    "vector arithmetic": series("v = v * v.yzwx + #;", "float4 v = vload4(g, f);", "x = v.x + v.w;"),
    "divisions": series("a += b / (a | #);"),
    "math functions": series("x = sin(x) + exp(x * #);"),
    "consecutive accesses": series("q[g + # * u] += a;"),
    "scattered accesses": series("a += q[a + #];"),
    "clamped accesses": series("a = a * 3 + q[min(g + #, (int)u)];"),
    "selects": series("a = a > b + # ? a * 3 : b - a;"),
    "divergent branches": series("if (a >> # % 32 & 1) q[g + #] = a; a = a * a + #;"),
    "uniform branches": series("if (u > #) q[g + #] = a; a = a * a + #;"),
    "else-if chain": series("if (a < q[#]) p[g + #] = b; else", after=";"),
    "short-circuit condition": series("q[g + #] != a &&", "if (", "b) a = 1;"),
    "early returns": series("if (a == q[#]) return; a = a * a + b;"),
    "nested branches": nest("if (a & 1 << # % 32) { a = a * a + q[#]; p[g + u] = a;"),
    "one switch": series("case #: a = a * b + q[#]; break;", "switch (a) {", "}"),
    "switch in a loop": series("case #: b = b * a + #; a += b & 3; break;",
                               "while (a < u) switch (q[a++]) {", "}"),
    "many switches": series("switch (a & 3) { case 0: a += q[#]; case 1: b ^= a; break;"
                            " case 2: a *= b; }"),
    "uniform loops": series("for (uint i = 0; i < u; i++) a = a * a + q[i + #];"),
    "divergent loops": series("while (a > b + #) a = a / 2 + (b & 1);"),
    "loops that unroll": series("for (int i = 0; i < 8; i++) a = a * a + q[i + #];"),
    "nested loops": nest("for (uint i# = a; i# < b; i#++) { a += q[i#];"),
    "nests of three loops": nest("for (uint i# = 0; i# < u; i#++) { a = a * a + q[i#];", 3),
    "breaks from a loop": series("if (a == q[#]) break; a = a * a + b;", "while (b--) {", "}"),
    "gotos": state_machine,
    "live values": live_values("if (a & 1) p[g + #] = v#; a = a * a + v#;"),
    "inlined calls": with_functions("uint h#(uint a) { return a * a + #; }", "a = h#(a);"),
    "calls": with_functions("__attribute__((noinline)) uint h#(uint a) { return a * a + #; }",
                            "a = h#(a);"),
    "calls of a long function": long_callee,
    "chain of calls": call_chain,
    "barriers": series(f"s[l] = a; {BARRIER} a += s[l ^ # % 64]; {BARRIER}"),
    "conditional barriers": series(f"if (q[#]) {{ s[l] = a; {BARRIER} a += s[l ^ 1]; }}"),
    "barriers and returns": series(f"if (a == #) return; if (q[#]) {{ s[l] = a; {BARRIER} a += s[1]; }}"),
    "barriers in loops": series(f"for (uint i = 0; i < u; i++) {{ s[l] += a; {BARRIER} a += s[#%9]; }}"),
    "values across barriers": live_values(f"{BARRIER} a = a * a + v#;"),
    "group collectives": series("a += work_group_reduce_add(a ^ #);"),
    "sub-group collectives": series("a += sub_group_scan_inclusive_add(a ^ #);"),
    "atomics": series("a += atomic_add(q + (a & 63), #);"),
    "conditional atomics": series("if (a > #) atomic_max(q + #, b);"),
    "printfs": series('printf("line # %d\\n", g);'),
    "conditional printfs": series('if (a == #) printf("case # %d\\n", g);'),
    "constant table": table,
    "private table": private_table,
    "private arrays": series("{ uint t[4] = { a, b, u, # }; t[a & 3]++; a += t[b & 3]; }"),
    "local arrays": series("local uint t#[2]; t#[l & 1] = a; a += t#[b & 1];"),
    "struct copies": series("t = ((global struct t *)q)[g + #]; t.m[a & 7]++; a += t.m[b & 7];",
                            "struct t { uint m[8]; } t;"),
    "kernels": kernels("a *= #;"),
    "kernels with sub-groups": kernels("a = sub_group_reduce_add(a + #);"),
}
