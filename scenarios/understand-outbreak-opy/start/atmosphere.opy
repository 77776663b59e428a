# What players see and hear, and their safety between hunts.

#!define FOR_EVER 9999
#!define EARSHOT 10

rule "Count the bites":
    @Event playerDealtFinalBlow
    @Team 2
    @Condition phase == Phase.HUNT
    eventPlayer.bites += 1
    heal(eventPlayer, null, 100)

rule "Show the bites":
    @Event eachPlayer
    hudText(
        eventPlayer,
        null,
        "Bites: {}".format(eventPlayer.bites),
        null,
        HudPosition.LEFT,
        1,
        Color.WHITE,
        Color.GREEN,
        Color.WHITE,
        HudReeval.VISIBILITY_AND_STRING,
        SpecVisibility.DEFAULT
    )

rule "No fighting before the hunt":
    @Event eachPlayer
    @Condition phase != Phase.HUNT
    eventPlayer.setStatusEffect(null, Status.INVINCIBLE, FOR_EVER)
    waitUntil(phase == Phase.HUNT, FOR_EVER)
    eventPlayer.clearStatusEffect(Status.INVINCIBLE)

rule "Warn of the end":
    @Condition phase == Phase.HUNT
    @Condition timer == 10
    bigMessage(getAllPlayers(), "Ten seconds left")

/*
rule "Second wind":
    @Event eachPlayer
    @Team 1
    @Condition timer == 10
    ResetStats()
*/

rule "Heartbeat":
    @Event eachPlayer
    @Team 1
    @Condition phase == Phase.HUNT
    @Condition len(getPlayersInRadius(eventPlayer.getPosition(), EARSHOT, INFECTED, LosCheck.OFF)) > 0
    playEffect(eventPlayer, DynamicEffect.DEBUFF_IMPACT_SOUND, Color.WHITE, eventPlayer.getPosition(), 40)
    wait(1, Wait.ABORT_WHEN_FALSE)
    if ruleCondition:
        loop()
