#include "report.h"

#include "../peers/peer.h"

#include <gnu/libc-version.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <string.h>

/* Every string that goes here is a name or a version, which needs no escapes. */
__attribute__((format(printf, 2, 3))) static void json(const report *r, const char *format, ...) {
    if (r->json) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(r->json, format, arguments);
        va_end(arguments);
    }
}

static void read_cpu_name(char name[128]) {
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (file) {
        char line[256];
        while (fgets(line, sizeof line, file) &&
               sscanf(line, "model name : %127[^\n\"\\]", name) != 1) {
        }
        fclose(file);
    }
}

void report_begin(report *r, const bench *b) {
    char cpu[128] = "unknown CPU";
    read_cpu_name(cpu);
    const char *isa = posenc_isa_name(b->isa);
    printf("%s, %d cores; libposenc on %s; glibc %s\n", cpu, omp_get_num_procs(), isa,
           gnu_get_libc_version());
    json(r, "{\"cpu\": \"%s\", \"cores\": %d, \"isa\": \"%s\", \"glibc\": \"%s\",\n", cpu,
         omp_get_num_procs(), isa, gnu_get_libc_version());
    json(r, " \"compiler\": \"%s\", \"posenc\": %u,\n \"peers\": [", BENCH_COMPILER,
         posenc_version());
    for (size_t i = 0; i < b->peer_count; i++) {
        const bench_peer *peer = &b->peers[i];
        printf("%s: %s%s\n", peer->name, peer->prepare ? "" : "absent, ", peer->about);
        json(r, "%s\n  {\"name\": \"%s\", \"present\": %s, \"about\": \"%s\"}", i ? "," : "",
             peer->name, peer->prepare ? "true" : "false", peer->about);
    }
    json(r, "],\n \"rows\": [");
    printf("\nA ratio is libposenc's time over the other's: the median of the rounds, and their "
           "quartiles.\n\n%-44s %10s %8s  %-13s %10s %6s %-15s %s\n",
           "case", "time", "error@1M", "against", "time", "ratio", " quartiles", "target");
}

static bool agrees(const bench_contender *contender) {
    return contender->tolerance == 0 || contender->error <= contender->tolerance;
}

static void print_time(double nanoseconds) {
    int unit = nanoseconds < 1e3 ? 0 : nanoseconds < 1e6 ? 1 : 2;
    printf(" %7.*f %cs", unit ? 2 : 0, nanoseconds / pow(1e3, unit), "num"[unit]);
}

static void print_error(const bench_contender *contender) {
    if (contender->error_at_1m == 0) {
        printf(" %8s", "");
    } else {
        printf(" %8.1e", contender->error_at_1m);
    }
}

static void print_comparison(const bench_contender *contender, const timing *times, size_t i) {
    printf("  %-13s", contender->name);
    if (contender->run) {
        spread ratio = times->ratio[i];
        print_time(times->nanoseconds[i].median);
        printf(" %6.3f (%6.3f-%6.3f)", ratio.median, ratio.low, ratio.high);
        if (contender->target > 0) {
            printf(" %4.2f %s", contender->target,
                   ratio.median <= contender->target ? "met" : "MISSED");
        }
        if (contender->aim > 0) {
            printf("; aim %.2f %s", contender->aim,
                   ratio.median <= contender->aim ? "met" : "missed");
        }
    }
    if (contender->note) {
        printf(" %s: %s", contender->run ? " note" : "cannot", contender->note);
    }
}

/* Each contender's error stands on its own line, and the baseline shares libposenc's. */
static void print_row(const bench_row *row, const timing *times) {
    printf("%-44s", row->name);
    print_time(times->nanoseconds[0].median);
    for (size_t i = 1; i < row->count; i++) {
        if (i > 1) {
            printf("%55s", "");
        }
        print_error(&row->contenders[i > 1 ? i : 0]);
        print_comparison(&row->contenders[i], times, i);
        if (i == 1 && row->has_memory) {
            printf("  memory: %zu bytes", row->memory);
        }
        printf("\n");
    }
}

static void print_checks(const bench_row *row) {
    printf("%-44s", row->name);
    for (size_t i = 0; i < row->count; i++) {
        if (row->contenders[i].tolerance > 0) {
            printf("  %s %.1e", row->contenders[i].name, row->contenders[i].error);
        }
    }
    printf("\n");
}

static void json_number(const report *r, const char *key, double value) {
    if (value > 0 && isfinite(value)) {
        json(r, ", \"%s\": %.5g", key, value);
    }
}

static void json_spread(const report *r, const char *key, spread s) {
    json(r, ", \"%s\": {\"median\": %.5g, \"low\": %.5g, \"high\": %.5g}", key, s.median, s.low,
         s.high);
}

static void json_contender(const report *r, const bench_contender *contender, const timing *times,
                           size_t i) {
    json(r, "%s\n    {\"name\": \"%s\", \"peer\": %s", i ? "," : "", contender->name,
         contender->peer ? "true" : "false");
    if (contender->note) {
        json(r, ", \"%s\": \"%s\"", contender->run ? "note" : "cannot", contender->note);
    }
    if (contender->tolerance > 0) {
        json(r, ", \"agrees\": %s", agrees(contender) ? "true" : "false");
    }
    json_number(r, "error", contender->error);
    json_number(r, "error_at_1m", contender->error_at_1m);
    if (times && contender->run) {
        json_spread(r, "nanoseconds", times->nanoseconds[i]);
        json_spread(r, "ratio", times->ratio[i]);
        json_number(r, "target", contender->target);
        json_number(r, "aim", contender->aim);
        if (contender->target > 0) {
            json(r, ", \"met\": %s",
                 times->ratio[i].median <= contender->target ? "true" : "false");
        }
    }
    json(r, "}");
}

void report_row(report *r, const bench_row *row, const timing *times) {
    if (times) {
        print_row(row, times);
    } else {
        print_checks(row);
    }
    json(r, "%s\n  {\"name\": \"%s\", \"threads\": %d, \"bytes\": %zu, \"rounds\": %d",
         r->rows++ ? "," : "", row->name, row->threads, row->bytes, times ? times->rounds : 0);
    if (row->has_memory) {
        json(r, ", \"memory\": %zu", row->memory);
    }
    json(r, ", \"contenders\": [");
    for (size_t i = 0; i < row->count; i++) {
        const bench_contender *contender = &row->contenders[i];
        json_contender(r, contender, times, i);
        if (!agrees(contender)) {
            r->disagreements++;
            printf("  WRONG: %s is %.3g from the reference, where %.3g is allowed\n",
                   contender->name, contender->error, contender->tolerance);
        }
        if (times && contender->run && contender->target > 0) {
            ++*(times->ratio[i].median <= contender->target ? &r->met : &r->missed);
        }
    }
    json(r, "]}");
    fflush(stdout);
}

void report_end(report *r) {
    json(r, "]}\n");
    printf("\n%d cases; %d wrong outputs; %d targets met and %d missed\n", r->rows,
           r->disagreements, r->met, r->missed);
    fflush(stdout);
}
