/*
 * A program whose speed depends on skewed branches that a compiler cannot guess: it makes up
 * arithmetic expressions, then scans, parses and evaluates them. It prints a checksum.
 * Usage: branchy [ROUNDS [SEED]]
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define TEXT_SIZE (1 << 16)
#define MAX_DEPTH 12
#define VARIABLES 64

enum token {
    END,
    NUMBER,
    NAME,
    OPERATOR,
};

struct parser {
    const char *at;
    enum token token;
    uint64_t value;
    uint64_t variables[VARIABLES];
};

static uint64_t draw(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

static char *make_operand(char *at, uint64_t *seed)
{
    uint64_t kind = draw(seed, 100), value = draw(seed, 90000) + 10000;

    if (kind < 2)
        return at + sprintf(at, "0x%x", (unsigned)value);
    if (kind < 4)
        return at + sprintf(at, "#note\n%u", (unsigned)value);
    if (kind < 10)
        return at + sprintf(at, "%u", (unsigned)value);
    return at + sprintf(at, "name_%u", (unsigned)value);
}

static void make_text(char *text, uint64_t seed)
{
    static const char operators[] = "++++++++++++++++++++++++++++++++-*/%&|^<";
    char *at = text;
    int depth = 0;

    while (at < text + TEXT_SIZE - 64) {
        if (depth < MAX_DEPTH && draw(&seed, 20) == 0)
            *at++ = '(', depth++;
        at = make_operand(at, &seed);
        if (depth && draw(&seed, 8) == 0)
            *at++ = ')', depth--;
        if (!depth && draw(&seed, 16) == 0)
            *at++ = ';';
        else
            *at++ = operators[draw(&seed, sizeof(operators) - 1)];
    }
    *at++ = '1';
    while (depth--)
        *at++ = ')';
    *at = '\0';
}

static int digit_value(char c, int base)
{
    if (base == 16 && c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    if (c >= '0' && c <= '9')
        return c - '0';
    return -1;
}

static int is_name_part(char c)
{
    if (c >= 'A' && c <= 'Z')
        return 1;
    if (c == '_' || c == '$')
        return 1;
    return (c >= 'a' && c <= 'z') || digit_value(c, 10) >= 0;
}

static void scan_number(struct parser *parser)
{
    int base = 10;

    if (parser->at[0] == '0' && parser->at[1] == 'x')
        base = 16, parser->at += 2;
    for (int digit; (digit = digit_value(*parser->at, base)) >= 0; parser->at++)
        parser->value = parser->value * base + digit;
    parser->token = NUMBER;
}

static void advance(struct parser *parser)
{
    parser->value = 0;
    if (*parser->at == '#')
        while (*parser->at++ != '\n')
            continue;
    if (!*parser->at) {
        parser->token = END;
    } else if (digit_value(*parser->at, 10) >= 0) {
        scan_number(parser);
    } else if (is_name_part(*parser->at)) {
        while (is_name_part(*parser->at))
            parser->value = parser->value * 31 + *parser->at++;
        parser->token = NAME;
    } else {
        parser->value = (unsigned char)*parser->at++;
        parser->token = OPERATOR;
    }
}

static uint64_t apply(uint64_t sign, uint64_t left, uint64_t right)
{
    if (sign == '/')
        return right ? left / right : left;
    if (sign == '%')
        return right ? left % right : left;
    if (sign == '<')
        return left << right % 8;
    if (sign == '&')
        return left & right;
    if (sign == '|')
        return left | right;
    if (sign == '^')
        return left ^ right;
    if (sign == '*')
        return left * right;
    if (sign == '-')
        return left - right;
    return left + right;
}

static uint64_t expression(struct parser *parser);

static uint64_t operand(struct parser *parser)
{
    uint64_t value = parser->value;

    if (parser->token == OPERATOR) {
        advance(parser);
        value = expression(parser);
    } else if (parser->token == NAME) {
        value = parser->variables[value % VARIABLES];
    }
    advance(parser);
    return value;
}

static uint64_t expression(struct parser *parser)
{
    uint64_t value = operand(parser);

    while (parser->token == OPERATOR && parser->value != ')' && parser->value != ';') {
        uint64_t sign = parser->value;

        advance(parser);
        value = apply(sign, value, operand(parser));
    }
    return value;
}

int main(int argc, char **argv)
{
    static char text[TEXT_SIZE];
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1500;
    struct parser parser = {0};
    uint64_t sum = 0;

    make_text(text, argc > 2 ? strtoul(argv[2], NULL, 10) : 1);
    while (rounds-- > 0) {
        parser.at = text;
        for (advance(&parser); parser.token != END; advance(&parser)) {
            sum = sum * 3 + expression(&parser);
            parser.variables[sum % VARIABLES] = sum;
        }
    }
    printf("%llx\n", (unsigned long long)sum);
    return 0;
}
