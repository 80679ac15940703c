/* The command line, the choice of rows, and progress. */
#include "bench.h"

#include "../cases/suites.h"
#include "../peers/peer.h"
#include "report.h"

#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PEERS = 4 };

static const char USAGE[] =
    "Usage: posenc-bench [OPTION]... [PATTERN]...\n"
    "Times the cases whose names contain any PATTERN (which may hold * and ?), or all of them.\n\n"
    "  --list         print the cases' names\n"
    "  --check        check the outputs, and time nothing\n"
    "  --json FILE    also write the results to FILE\n"
    "  --isa NAME     portable, avx2, avx512 or neon (default: the best)\n"
    "  --threads N    threads of the threaded cases (default: 2)\n"
    "  --time S       seconds for each case, or 9 rounds if they take longer (default: 0.15)\n"
    "  --peers LIST   comma-separated peers, or none (default: all that are present)\n"
    "  --exclude PATTERN  leave out the cases that match this one pattern\n"
    "  --part I/N     take every Nth case, from the Ith\n\n"
    "Exits with 1 if an output is wrong, and 2 on an error. A missed target is neither.\n";

/* Suites run twice: first only to count the rows that are wanted. */
struct bench_progress {
    char **patterns;
    int pattern_count;
    const char *exclude, *json, *peers;
    bool list, check, counting;
    double seconds;
    int part, parts;
    int matched, total;
    report report;
};

void bench_die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("posenc-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(2);
}

static bool contains(const char *name, const char *pattern) {
    char anywhere[2 * BENCH_NAME_SIZE];
    snprintf(anywhere, sizeof anywhere, "*%s*", pattern);
    return fnmatch(anywhere, name, 0) == 0;
}

static bool matches(const struct bench_progress *p, const char *name) {
    bool found = p->pattern_count == 0;
    for (int i = 0; i < p->pattern_count; i++) {
        found = found || contains(name, p->patterns[i]);
    }
    return found && !(p->exclude && contains(name, p->exclude));
}

bool bench_wanted(bench *b, bench_row *row, const char *format, ...) {
    struct bench_progress *p = b->progress;
    *row = (bench_row){.threads = 1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row->name, sizeof row->name, format, arguments);
    va_end(arguments);
    if (!matches(p, row->name) || p->matched++ % p->parts != p->part - 1) {
        return false;
    }
    if (p->counting) {
        p->total++;
        if (p->list) {
            puts(row->name);
        }
        return false;
    }
    /* On a terminal the line is erased for the row; in one file with the table it is noise. */
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "[%d/%d] %s\r", p->report.rows + 1, p->total, row->name);
    } else if (p->report.rows % 25 == 24) {
        fprintf(stderr, "[%d/%d]\n", p->report.rows + 1, p->total);
    }
    return true;
}

double bench_measure(bench *b, bench_row *row) {
    struct bench_progress *p = b->progress;
    timing times = p->check ? (timing){0} : time_row(row, p->seconds);
    if (isatty(STDERR_FILENO)) {
        fputs("\033[K", stderr);
    }
    report_row(&p->report, row, p->check ? NULL : &times);
    for (size_t i = 0; i < row->count; i++) {
        if (row->contenders[i].release) {
            row->contenders[i].release(row->contenders[i].state);
        }
    }
    return times.ratio[1].median;
}

static double parse_number(const char *option, const char *text, char last, double most,
                           bool whole) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end != last || !(value > 0 && value <= most) ||
        (whole && value != floor(value))) {
        bench_die("%s is '%s', but needs a %snumber above 0 and at most %g", option, text,
                  whole ? "whole " : "", most);
    }
    return value;
}

static int32_t parse_isa(const char *name) {
    for (int32_t isa = POSENC_ISA_PORTABLE; isa <= POSENC_ISA_NEON; isa++) {
        if (strcmp(name, posenc_isa_name(isa)) == 0) {
            return isa;
        }
    }
    bench_die("--isa is '%s', but must be portable, avx2, avx512 or neon", name);
}

static void parse_options(bench *b, int argc, char **argv) {
    static const struct option options[] = {{"list", no_argument, NULL, 'l'},
                                            {"check", no_argument, NULL, 'c'},
                                            {"json", required_argument, NULL, 'j'},
                                            {"isa", required_argument, NULL, 'i'},
                                            {"threads", required_argument, NULL, 'n'},
                                            {"time", required_argument, NULL, 't'},
                                            {"peers", required_argument, NULL, 'p'},
                                            {"exclude", required_argument, NULL, 'x'},
                                            {"part", required_argument, NULL, 'P'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct bench_progress *p = b->progress;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'l':
            p->list = true;
            break;
        case 'c':
            p->check = true;
            break;
        case 'j':
            p->json = optarg;
            break;
        case 'i':
            b->isa = parse_isa(optarg);
            break;
        case 'n':
            b->threads = (int)parse_number("--threads", optarg, '\0', 1024, true);
            break;
        case 't':
            p->seconds = parse_number("--time", optarg, '\0', 3600, false);
            break;
        case 'p':
            p->peers = optarg;
            break;
        case 'x':
            p->exclude = optarg;
            break;
        case 'P':
            p->part = (int)parse_number("--part", optarg, '/', 1024, true);
            p->parts = (int)parse_number("--part's N", strchr(optarg, '/') + 1, '\0', 1024, true);
            break;
        case 'h':
            fputs(USAGE, stdout);
            exit(0);
        default:
            bench_die("--help lists the options");
        }
    }
    p->patterns = argv + optind;
    p->pattern_count = argc - optind;
}

/* Makes absent all that the comma-separated `list` leaves out. */
static void choose_peers(bench_peer *peers, size_t count, const char *list) {
    bool chosen[MAX_PEERS] = {0};
    for (const char *name = strcmp(list, "none") == 0 ? "" : list; *name;) {
        size_t length = strcspn(name, ","), i = 0;
        while (i < count &&
               (strlen(peers[i].name) != length || strncmp(peers[i].name, name, length) != 0)) {
            i++;
        }
        if (i == count) {
            bench_die("--peers has '%.*s', but takes none, or any of ggml, onnxruntime, torch and "
                      "torch.compile",
                      (int)length, name);
        }
        chosen[i] = true;
        name += length + (name[length] == ',');
    }
    for (size_t i = 0; i < count; i++) {
        if (!chosen[i]) {
            peers[i] = (bench_peer){peers[i].name, "left out by --peers", NULL, 0};
        }
    }
}

int bench_main(int argc, char **argv, const bench_peer *peers, size_t peer_count) {
    struct bench_progress p = {.seconds = 0.15, .part = 1, .parts = 1, .counting = true};
    bench_peer all[MAX_PEERS];
    all[0] = ggml_peer();
    bench b = {.threads = 2, .peers = all, .peer_count = 1, .progress = &p};
    for (size_t i = 0; i < peer_count && b.peer_count < MAX_PEERS; i++) {
        all[b.peer_count++] = peers[i];
    }
    parse_options(&b, argc, argv);
    if (p.peers) {
        choose_peers(all, b.peer_count, p.peers);
    }
    posenc_error error;
    bench_require(posenc_isa_resolve(b.isa, &b.isa, &error), &error);

    run_suites(&b);
    if (p.matched == 0) {
        bench_die("no case matches; --list prints their names");
    }
    if (p.list) {
        return fflush(stdout) != 0;
    }
    if (p.json) {
        p.report.json = fopen(p.json, "w");
        if (!p.report.json) {
            bench_die("cannot write %s: %s", p.json, strerror(errno));
        }
    }
    p.counting = false;
    p.matched = 0;
    report_begin(&p.report, &b);
    run_suites(&b);
    report_end(&p.report);
    if (p.report.json && fclose(p.report.json) != 0) {
        bench_die("cannot write %s: %s", p.json, strerror(errno));
    }
    return p.report.disagreements > 0;
}
