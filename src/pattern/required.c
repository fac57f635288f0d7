// A tree is read from its end. While each part matches only a few texts, they are multiplied into a run: the texts, one
// of which every match holds at that place. A part that matches more ends the run, which becomes a clause. Of all the
// clauses, those least likely to hold by chance are kept.
#include "pattern/required.h"

#include "base/text.h"
#include "pattern/fuzzy.h"

enum {
    MAX_BYTES = REQUIRED_LITERAL_SIZE - 2, // leaves room for both anchors
    MAX_CHOICES = 32,                      // in one clause
    MAX_SET_SIZE = 4,                      // a larger class multiplies the literals faster than it lengthens them
    MAX_CLAUSES = 4,
};
_Static_assert(MAX_CHOICES *MAX_CLAUSES <= REQUIRED_MAX_LITERALS, "a plan has room for all the literals");

// A rough chance that a name holds one given byte, and the chance above which a clause is not worth testing.
static const double byte_chance = 1.0 / 6;
static const double useful_chance = 0.4;

typedef struct {
    bool at_start;
    bool at_end;
    uint8_t size;
    char bytes[MAX_BYTES];
} LiteralText;

typedef struct {
    size_t count;
    LiteralText items[MAX_CHOICES];
} Choices;

// Rarest first.
typedef struct {
    size_t count;
    Choices items[MAX_CLAUSES + 1];
} Clauses;

// What the pattern reads, and where the literals are looked for.
typedef enum { KEY_IN_KEY, NAME_IN_KEY, CONTENT_IN_CONTENT } Target;

typedef struct {
    Target target;
    Choices run;
    Clauses clauses;
} Finder;

static void reset_run(Choices *run) {
    run->count = 1;
    run->items[0] = (LiteralText){0};
}

static void start_finder(Finder *finder, Target target) {
    finder->target = target;
    finder->clauses.count = 0;
    reset_run(&finder->run);
}

// Whether a key that holds `outer` must hold `inner`.
static bool implies(const LiteralText *outer, const LiteralText *inner) {
    for (size_t at = 0; at + inner->size <= outer->size; at++)
        if ((!inner->at_start || (outer->at_start && !at)) &&
            (!inner->at_end || (outer->at_end && at + inner->size == outer->size)) &&
            !memcmp(outer->bytes + at, inner->bytes, inner->size))
            return true;
    return false;
}

static bool implies_any(const LiteralText *literal, const Choices *choices) {
    for (size_t i = 0; i < choices->count; i++)
        if (implies(literal, &choices->items[i]))
            return true;
    return false;
}

static bool add_choice(Choices *choices, const LiteralText *literal) {
    for (size_t i = 0; i < choices->count; i++)
        if (literal->size == choices->items[i].size && implies(literal, &choices->items[i]) &&
            implies(&choices->items[i], literal))
            return true;
    if (choices->count == MAX_CHOICES)
        return false;
    choices->items[choices->count++] = *literal;
    return true;
}

static bool add_choices(Choices *choices, const Choices *more) {
    for (size_t i = 0; i < more->count; i++)
        if (!add_choice(choices, &more->items[i]))
            return false;
    return true;
}

// Puts each of `heads` before each of `tails`. If the result is too large, gives false and changes nothing.
static bool prepend(Choices *tails, const Choices *heads) {
    Choices joined;
    joined.count = 0;
    for (size_t i = 0; i < heads->count * tails->count; i++) {
        LiteralText head = heads->items[i / tails->count];
        const LiteralText *tail = &tails->items[i % tails->count];
        if (head.size + tail->size > MAX_BYTES)
            return false;
        memcpy(head.bytes + head.size, tail->bytes, tail->size);
        head.at_start |= !head.size && tail->at_start;
        head.at_end = tail->at_end || (!tail->size && head.at_end);
        head.size = (uint8_t)(head.size + tail->size);
        if (!add_choice(&joined, &head))
            return false;
    }
    tails->count = joined.count;
    memcpy(tails->items, joined.items, joined.count * sizeof *joined.items);
    return true;
}

static double chance_of(const Choices *clause) {
    double sum = 0;
    for (size_t i = 0; i < clause->count; i++) {
        const LiteralText *literal = &clause->items[i];
        double chance = 1;
        for (int bytes = literal->size ? literal->size + literal->at_start + literal->at_end : 0; bytes; bytes--)
            chance *= byte_chance;
        sum += chance;
    }
    return sum;
}

// Whether `a` leaves `b` of no use. One with fewer literals is quicker to scan for, even if it says less.
static bool supersedes(const Choices *a, const Choices *b) {
    for (size_t i = 0; i < a->count; i++)
        if (!implies_any(&a->items[i], b))
            return false;
    return a->count <= b->count;
}

static void add_clause(Clauses *clauses, const Choices *choices) {
    Choices clause;
    clause.count = 0;
    for (size_t size = 0; size <= MAX_BYTES; size++)
        for (size_t i = 0; i < choices->count; i++)
            if (choices->items[i].size == size && !implies_any(&choices->items[i], &clause))
                clause.items[clause.count++] = choices->items[i];
    double chance = chance_of(&clause);
    if (!clause.count || chance > useful_chance)
        return;
    for (size_t i = 0; i < clauses->count; i++)
        if (supersedes(&clauses->items[i], &clause))
            return;
    size_t count = 0;
    for (size_t i = 0; i < clauses->count; i++)
        if (!supersedes(&clause, &clauses->items[i]))
            memmove(&clauses->items[count++], &clauses->items[i], sizeof clause);
    size_t at = count;
    for (; at && chance_of(&clauses->items[at - 1]) > chance; at--)
        clauses->items[at] = clauses->items[at - 1];
    clauses->items[at] = clause;
    clauses->count = min_u64(count + 1, MAX_CLAUSES);
}

static void end_run(Finder *finder) {
    add_clause(&finder->clauses, &finder->run);
    reset_run(&finder->run);
}

static void extend_run(Finder *finder, const Choices *heads) {
    if (heads->count > 1) {
        add_clause(&finder->clauses, &finder->run);
        add_clause(&finder->clauses, heads);
    }
    if (!prepend(&finder->run, heads)) {
        add_clause(&finder->clauses, &finder->run);
        finder->run = *heads;
    }
}

// Adds what a character of the subject is in the key. False if that is not sure.
static bool add_character(const Finder *finder, Choices *choices, uint32_t character) {
    if (finder->target == NAME_IN_KEY && (character == LONG_S || character == KELVIN_SIGN))
        character = character == LONG_S ? 's' : 'k';
    if (!character || (character >= FIRST_NON_ASCII && finder->target != KEY_IN_KEY))
        return false;
    LiteralText literal = {0};
    Buffer bytes = {literal.bytes, 0, sizeof literal.bytes, false};
    text_append_character(&bytes, character < FIRST_NON_ASCII ? ascii_fold((uint8_t)character) : character);
    literal.size = (uint8_t)bytes.size;
    return add_choice(choices, &literal) && choices->count <= MAX_SET_SIZE;
}

static bool texts_of_set(const Finder *finder, const CharSet *set, Choices *texts) {
    for (uint32_t word = 0; word < 2; word++)
        for (uint64_t bits = set->ascii[word]; bits; bits &= bits - 1)
            if (!add_character(finder, texts, word * 64 + (uint32_t)__builtin_ctzll(bits)))
                return false;
    for (uint32_t i = 0; i < set->count; i++)
        for (uint32_t character = set->ranges[i].first; character <= set->ranges[i].last; character++)
            if (!add_character(finder, texts, character))
                return false;
    return true;
}

static bool texts_of_repeat(const Pattern *repeat, const Choices *once, Choices *texts) {
    Choices power;
    reset_run(&power);
    for (uint32_t times = 0; times <= repeat->most; times++)
        if ((times && !prepend(&power, once)) || (times >= repeat->least && !add_choices(texts, &power)))
            return false;
    return true;
}

// All that a pattern can match, if that is little.
static bool texts_of(const Finder *finder, const Pattern *pattern, Choices *texts) {
    texts->count = 0;
    if (pattern->kind == PATTERN_SET)
        return texts_of_set(finder, &pattern->set, texts);
    if (pattern->kind == PATTERN_ASSERT)
        return add_choice(texts,
                          &(LiteralText){pattern->contexts == CONTEXTS_START, pattern->contexts == CONTEXTS_END});
    Choices own;
    if (pattern->kind == PATTERN_REPEAT)
        return pattern->most <= MAX_BYTES && texts_of(finder, pattern->last, &own) &&
               texts_of_repeat(pattern, &own, texts);
    bool is_sequence = pattern->kind == PATTERN_SEQUENCE;
    if (is_sequence)
        reset_run(texts);
    for (const Pattern *child = pattern->last; child; child = child->previous)
        if (!texts_of(finder, child, &own) || !(is_sequence ? prepend(texts, &own) : add_choices(texts, &own)))
            return false;
    return true;
}

static void read_pattern(Finder *finder, const Pattern *pattern);

// Adds the rarest clause of one alternative to `clause`. False if it has none, or they do not fit.
static bool add_alternative(Target target, const Pattern *pattern, Choices *clause) {
    if (pattern->kind == PATTERN_CHOICE && !pattern->last)
        return true;
    Finder finder;
    start_finder(&finder, target);
    read_pattern(&finder, pattern);
    end_run(&finder);
    for (size_t i = 0; i < finder.clauses.count; i++)
        if (clause->count + finder.clauses.items[i].count <= MAX_CHOICES)
            return add_choices(clause, &finder.clauses.items[i]);
    return false;
}

static void read_choice(Finder *finder, const Pattern *choice) {
    end_run(finder);
    Choices clause;
    clause.count = 0;
    for (const Pattern *child = choice->last; child; child = child->previous)
        if (!add_alternative(finder->target, child, &clause))
            return;
    add_clause(&finder->clauses, &clause);
}

// The least number of rounds both ends and starts a match of the repeat.
static void read_repeat(Finder *finder, const Pattern *repeat) {
    Choices once;
    if (repeat->least && texts_of(finder, repeat->last, &once)) {
        for (size_t side = 0; side < 2; side++) {
            if (side)
                end_run(finder);
            for (uint32_t i = 0; i < min_u64(repeat->least, MAX_BYTES); i++)
                extend_run(finder, &once);
        }
        return;
    }
    end_run(finder);
    if (repeat->least)
        read_pattern(finder, repeat->last);
}

static void read_pattern(Finder *finder, const Pattern *pattern) {
    Choices texts;
    if (pattern->kind == PATTERN_SEQUENCE || pattern->kind == PATTERN_DOUBT) {
        for (const Pattern *child = pattern->last; child; child = child->previous)
            read_pattern(finder, child);
    } else if (texts_of(finder, pattern, &texts)) {
        extend_run(finder, &texts);
    } else if (pattern->kind == PATTERN_CHOICE) {
        read_choice(finder, pattern);
    } else if (pattern->kind == PATTERN_REPEAT) {
        read_repeat(finder, pattern);
    } else {
        end_run(finder);
    }
}

static void write_clauses(Buffer *out, const Clauses *clauses) {
    for (size_t clause = 0; clause < clauses->count; clause++) {
        for (size_t i = 0; i < clauses->items[clause].count; i++) {
            const LiteralText *literal = &clauses->items[clause].items[i];
            RequiredLiteral written = {(uint8_t)clause, (uint8_t)(literal->at_start + literal->size + literal->at_end)};
            memcpy(written.bytes + literal->at_start, literal->bytes, literal->size);
            buffer_append(out, &written, sizeof written);
        }
    }
}

void required_of_pattern(Buffer *out, const ParsedPattern *parsed, bool on_key) {
    Finder finder;
    start_finder(&finder, on_key ? KEY_IN_KEY : NAME_IN_KEY);
    if (parsed->count == 1 || !parsed->may_differ) {
        read_pattern(&finder, parsed->trees[0]);
    } else {
        finder.run.count = 0;
        if (!add_alternative(finder.target, parsed->trees[0], &finder.run) ||
            !add_alternative(finder.target, parsed->trees[1], &finder.run))
            return;
    }
    end_run(&finder);
    write_clauses(out, &finder.clauses);
}

static bool is_worth_scanning(const Choices *clause) {
    return clause->items[0].size >= 2; // the shortest comes first
}

size_t required_of_content(const Pattern *tree, RequiredLiteral *literals, size_t most) {
    Finder finder;
    start_finder(&finder, CONTENT_IN_CONTENT);
    read_pattern(&finder, tree);
    end_run(&finder);
    size_t count = 0;
    // Each literal costs a scan, so the clause with the fewest wins.
    for (const Choices *clause = finder.clauses.items; clause < finder.clauses.items + finder.clauses.count; clause++) {
        if (clause->count > most || !is_worth_scanning(clause))
            continue;
        for (count = 0; count < clause->count; count++) {
            literals[count] = (RequiredLiteral){.size = clause->items[count].size};
            memcpy(literals[count].bytes, clause->items[count].bytes, literals[count].size);
        }
        most = count - 1;
    }
    return count;
}

void required_of_literal(Buffer *out, Text text, LiteralPlace place, bool on_key) {
    Finder finder;
    start_finder(&finder, on_key ? KEY_IN_KEY : NAME_IN_KEY);
    LiteralText *literal = &finder.run.items[0];
    literal->at_start = place == LITERAL_WHOLE;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        bool is_sure = on_key || byte < FIRST_NON_ASCII;
        if (!is_sure || literal->size == MAX_BYTES)
            end_run(&finder);
        if (is_sure)
            literal->bytes[literal->size++] = (char)ascii_fold(byte);
    }
    literal->at_end = place != LITERAL_ANYWHERE;
    end_run(&finder);
    write_clauses(out, &finder.clauses);
}

// A word with the place of each of its characters, and of its end.
typedef struct {
    Text key;
    size_t length;
    size_t starts[FUZZY_MAX_LENGTH + 1];
} Word;

// Appends as many bytes as fit of the characters from `first` up to `end`.
static void append_characters(LiteralText *literal, const Word *word, size_t first, size_t end) {
    size_t size = min_u64(word->starts[end] - word->starts[first], (size_t)MAX_BYTES - literal->size);
    memcpy(literal->bytes + literal->size, word->key.data + word->starts[first], size);
    literal->size = (uint8_t)(literal->size + size);
}

// Cut into one piece more than there are edits, the word keeps a piece that no edit falls in. A swap across a cut is
// counted to the piece after it, so the one before may occur with its last character swapped out. Moving the cuts
// gives further clauses.
static void add_pieces(Clauses *clauses, const Word *word, size_t pieces, size_t shift) {
    Choices clause;
    clause.count = 0;
    for (size_t piece = 0; piece < pieces; piece++) {
        size_t first = (piece * word->length + shift) / pieces;
        size_t end = ((piece + 1) * word->length + shift) / pieces;
        LiteralText intact = {0};
        append_characters(&intact, word, first, end);
        add_choice(&clause, &intact);
        if (end < word->length) {
            LiteralText swapped = {0};
            append_characters(&swapped, word, first, end - 1);
            append_characters(&swapped, word, end, end + 1);
            append_characters(&swapped, word, end - 1, end);
            add_choice(&clause, &swapped);
        }
    }
    add_clause(clauses, &clause);
}

void required_of_fuzzy(Buffer *out, Text key, uint32_t edits) {
    Word word = {.key = key};
    for (size_t at = 0; at < key.size && word.length < FUZZY_MAX_LENGTH;) {
        utf8_next(key.data, key.size, &at);
        word.starts[++word.length] = at;
    }
    Clauses clauses;
    clauses.count = 0;
    for (size_t shift = 0; shift <= edits; shift++)
        add_pieces(&clauses, &word, edits + 1, shift);
    write_clauses(out, &clauses);
}
