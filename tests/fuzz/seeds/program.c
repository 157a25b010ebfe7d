/* Compiled into the seeds of the targets that read ELF files. */
int outside(int value);
int entry(int count);

static inline int twice(int value)
{
    return outside(value) + outside(value + 1);
}

int entry(int count)
{
    int values[count + 1], sum = 0;

    for (int i = 0; i <= count; i++)
        values[i] = twice(i);
    for (int i = 0; i <= count; i++)
        sum += outside(values[i]);
    return sum;
}
