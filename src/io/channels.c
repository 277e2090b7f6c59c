/* Channels: their names, what kind each is, and choosing among them. */
#include "file.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *name;
    const char *words; /* any of these, as a word of a channel's name, gives it this kind */
} kinds[] = {
    [CUBICA_KIND_SIGNAL] = {"signal", ""},
    [CUBICA_KIND_EOG] = {"EOG",
                         "eog heog veog leog reog ieog seog eogh eogv eogl eogr heogl heogr veogu veogl "
                         "heo veo loc roc"},
    [CUBICA_KIND_ECG] = {"ECG", "ecg ekg"},
    [CUBICA_KIND_EMG] = {"EMG", "emg chin"},
    [CUBICA_KIND_AUXILIARY] = {"auxiliary",
                               "aux misc accel accelerometer acc gyro gyrox gyroy gyroz mot analog "
                               "resp temp temperature pleth ppg pulse spo sao gsr eda erg ergo "
                               "battery quality cq eq hsi pow pm interpolated unused used other"},
    [CUBICA_KIND_TRIGGER] = {"trigger", "status trigger triggers trig marker markers event events stim sti "
                                        "stimulus digital class label labels target detection condition"},
    [CUBICA_KIND_TIME] = {"time", "timestamp timestamps"},
    [CUBICA_KIND_INDEX] = {"index", "counter"},
    [CUBICA_KIND_TEXT] = {"text", ""},
};

const char *cubica_kind_name(cubica_channel_kind kind) {
    return (int)kind >= 0 && (int)kind < COUNT_OF(kinds) ? kinds[kind].name : nullptr;
}

bool cubica_name_has(const char *name, const char *words) {
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        const unsigned char *start = at++;
        if (!isalpha(*start))
            continue;
        while (isalpha(*at) && !(islower(at[-1]) && isupper(*at)))
            at++;
        if (cubica_text_in((cubica_text){(const char *)start, (const char *)at}, words))
            return true;
    }
    return false;
}

cubica_channel_kind cubica_kind_from_name(const char *name) {
    for (int kind = COUNT_OF(kinds) - 1; kind > CUBICA_KIND_SIGNAL; kind--)
        if (cubica_name_has(name, kinds[kind].words))
            return (cubica_channel_kind)kind;
    return CUBICA_KIND_SIGNAL;
}

double cubica_volts_per_unit(const char *unit) {
    static const struct {
        const char *spellings;
        double volts;
    } units[] = {{"V", 1}, {"mV", 1e-3}, {"uV \u00B5V \u03BCV microvolts", 1e-6}, {"nV", 1e-9}};
    for (int i = 0; i < COUNT_OF(units); i++)
        if (cubica_text_in(cubica_text_of(unit), units[i].spellings))
            return units[i].volts;
    return 0;
}

cubica_status cubica_add_channels(cubica_file *file, int64_t count, const char *field, int64_t samples,
                                  double sample_rate, cubica_error *error) {
    if (count < 1 || count > CUBICA_MAX_CHANNELS)
        return cubica_refuse(file, error, "%s gives %lld channels, and there must be 1 to %d", field,
                             (long long)count, CUBICA_MAX_CHANNELS);
    cubica_channel *channels = cubica_pool_take(&file->pool, count, sizeof *channels);
    if (!channels)
        return out_of_memory(error);
    for (int i = 0; i < count; i++)
        channels[i] = (cubica_channel){"", "", CUBICA_KIND_SIGNAL, sample_rate, samples};
    file->recording.channels = channels;
    file->recording.channel_count = (int)count;
    return CUBICA_OK;
}

cubica_status cubica_add_array_channels(cubica_file *file, int64_t count, int64_t samples, double sample_rate,
                                        cubica_error *error) {
    if (count > CUBICA_MAX_CHANNELS && samples <= CUBICA_MAX_CHANNELS)
        return cubica_refuse(
            file, error,
            "it has %lld samples of %lld channels; if that is the wrong way round, %s --transpose",
            (long long)samples, (long long)count, file->options.transpose ? "leave out" : "pass");
    return cubica_add_channels(file, count, "its shape", samples, sample_rate, error);
}

/* Control characters would break the lines of a header, or speak to a terminal. */
static const char *printable(cubica_pool *pool, cubica_text text) {
    char *string = cubica_pool_text(pool, cubica_trim(text));
    for (char *at = string; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = ' ';
    return string;
}

cubica_status cubica_name_channel(cubica_file *file, int channel, cubica_text name, cubica_text unit,
                                  cubica_error *error) {
    cubica_channel *named = &file->recording.channels[channel];
    named->name = printable(&file->pool, name);
    named->unit = printable(&file->pool, unit);
    if (!named->name || !named->unit)
        return out_of_memory(error);
    file->recording.named |= *named->name != '\0';
    named->kind = cubica_kind_from_name(named->name);
    return CUBICA_OK;
}

/* Repeated names get "-0", "-1", ..., as in MNE. */
static cubica_status make_names_unique(cubica_file *file, cubica_error *error) {
    cubica_channel *channels = file->recording.channels;
    int count = file->recording.channel_count;
    for (int i = 0; i < count; i++)
        if (!*channels[i].name && !(channels[i].name = cubica_pool_print(&file->pool, "ch%d", i + 1)))
            return out_of_memory(error);
    for (int i = 0; file->recording.named && i < count; i++) {
        const char *name = channels[i].name;
        int repeats = 0;
        for (int j = i + 1; j < count; j++)
            if (strcmp(channels[j].name, name) == 0 &&
                !(channels[j].name = cubica_pool_print(&file->pool, "%s-%d", name, ++repeats)))
                return out_of_memory(error);
        if (repeats && !(channels[i].name = cubica_pool_print(&file->pool, "%s-0", name)))
            return out_of_memory(error);
    }
    return CUBICA_OK;
}

/* Among electrodes, a channel in degrees or siemens is some other sensor. */
static void demote_other_units(cubica_recording *recording) {
    int signals = 0, voltages = 0;
    for (int i = 0; i < recording->channel_count; i++) {
        bool signal = recording->channels[i].kind == CUBICA_KIND_SIGNAL;
        signals += signal;
        voltages += signal && cubica_volts_per_unit(recording->channels[i].unit) > 0;
    }
    for (int i = 0; 2 * voltages > signals && voltages > 1 && i < recording->channel_count; i++) {
        cubica_channel *channel = &recording->channels[i];
        if (channel->kind == CUBICA_KIND_SIGNAL && *channel->unit &&
            cubica_volts_per_unit(channel->unit) == 0)
            channel->kind = CUBICA_KIND_AUXILIARY;
    }
}

static void choose_main_rate(cubica_recording *recording) {
    int64_t best = -1;
    for (int i = 0; i < recording->channel_count; i++) {
        const cubica_channel *channel = &recording->channels[i];
        if (best >= 0 && channel->samples == recording->samples)
            continue;
        int64_t votes = 0;
        for (int j = 0; j < recording->channel_count; j++)
            votes += recording->channels[j].samples == channel->samples &&
                     is_measured(recording->channels[j].kind);
        if (votes > best || (votes == best && channel->samples > recording->samples)) {
            best = votes;
            recording->samples = channel->samples;
            recording->sample_rate = channel->sample_rate;
        }
    }
}

cubica_status cubica_complete_channels(cubica_file *file, cubica_error *error) {
    demote_other_units(&file->recording);
    choose_main_rate(&file->recording);
    return make_names_unique(file, error);
}

static int select_up_to(const cubica_recording *recording, cubica_channel_kind last, int *channels) {
    int count = 0;
    for (int i = 0; i < recording->channel_count; i++)
        if (recording->channels[i].kind <= last && recording->channels[i].samples == recording->samples)
            channels[count++] = i;
    return count;
}

/* EOG, ECG and EMG are bystanders in an EEG, but a recording that is mostly of them is about them. */
static int select_default(const cubica_recording *recording, int *channels) {
    int measured = select_up_to(recording, CUBICA_KIND_EMG, channels);
    int signals = select_up_to(recording, CUBICA_KIND_SIGNAL, channels);
    if (signals >= 2 && 2 * signals >= measured)
        return signals;
    return select_up_to(recording, measured ? CUBICA_KIND_EMG : CUBICA_KIND_AUXILIARY, channels);
}

static cubica_text without_padding(cubica_text name) {
    while (name.stop > name.start && name.stop[-1] == '.')
        name.stop--;
    return cubica_trim(name);
}

static int find_name(const cubica_recording *recording, cubica_text name) {
    int alike = -1;
    for (int i = 0; i < recording->channel_count; i++) {
        cubica_text own = cubica_text_of(recording->channels[i].name);
        if (text_length(own) == text_length(name) && memcmp(own.start, name.start, text_length(own)) == 0)
            return i;
        if (alike < 0 && cubica_same_text(without_padding(own), without_padding(name)))
            alike = i;
    }
    return alike;
}

int cubica_recording_find(const cubica_recording *recording, const char *name) {
    return find_name(recording, cubica_text_of(name));
}

static cubica_status parse_item(const cubica_recording *recording, cubica_text item, int64_t *first,
                                int64_t *last, cubica_error *error) {
    *first = *last = find_name(recording, item) + 1;
    if (*first > 0)
        return CUBICA_OK;
    cubica_text rest = item, start = cubica_split(&rest, '-');
    if (cubica_parse_count(start, first) && cubica_parse_count(start.stop < item.stop ? rest : start, last) &&
        *first >= 1 && *first <= *last && *last <= recording->channel_count)
        return CUBICA_OK;
    return cubica_refuse((const cubica_file *)recording, error,
                         "there is no channel \"%.*s\"; the channels are 1 (\"%s\") to %d (\"%s\")",
                         text_length(item), item.start, recording->channels[0].name, recording->channel_count,
                         recording->channels[recording->channel_count - 1].name);
}

cubica_status cubica_recording_select(const cubica_recording *recording, const char *list, int *channels,
                                      int *count, cubica_error *error) {
    *count = list ? 0 : select_default(recording, channels);
    bool taken[CUBICA_MAX_CHANNELS] = {false};
    for (cubica_text rest = cubica_text_of(list ? list : ""); rest.start < rest.stop;) {
        int64_t first, last;
        TRY(parse_item(recording, cubica_trim(cubica_split(&rest, ',')), &first, &last, error));
        for (int channel = (int)first - 1; channel < last; channel++) {
            if (taken[channel])
                return cubica_refuse((const cubica_file *)recording, error, "channel \"%s\" is chosen twice",
                                     recording->channels[channel].name);
            taken[channel] = true;
            channels[(*count)++] = channel;
        }
    }
    return CUBICA_OK;
}
